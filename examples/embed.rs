//! A buyer that tries each offer on a monitor before it makes it. Run it with `cargo run --example embed`.

use dialint::{InputError, Monitor, Options, Verdict};

fn main() -> Result<(), InputError> {
    let mut monitor = Monitor::new(Options::default().buyer("ann"));
    for act in ["propose(shop, ann, 40)", "propose(ann, shop, 30)", "propose(shop, ann, 35)"] {
        monitor.play(act)?;
    }
    for price in [20, 38, 33] {
        let act = format!("propose(ann, shop, {price})");
        let tried = monitor.try_act(&act)?;
        if tried.verdict() == Verdict::Coherent {
            monitor.play(&act)?;
            println!("ann offers {price}");
            break;
        }
        tried.findings().iter().for_each(|finding| println!("not {price}: {}", finding.message()));
    }
    monitor.play("accept(shop, ann)")?;
    println!("the outcome is {:?}", monitor.end(None).map(|ending| ending.outcome()));
    Ok(())
}
