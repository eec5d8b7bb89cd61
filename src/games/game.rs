//! The `Game` trait, and the order in which any game's rule sets are applied to an act.

use std::sync::Arc;

use super::environment::{Premise, Setting};
use super::rulebook::Rulebook;
use super::rules::{AFTER_END, BAD_CONTENT, UNKNOWN_ACT, WRONG_PARTY};
use super::turn::{Chronicle, Cite, Objection, Outcome, Outlook, Referee, Stop, Turn};
use crate::notation::{Act, Agent, Focus, InputError};
use crate::words::{brief, misspelling_of, series};

/// A dialogue game, as five rule sets.
///
/// Only `update` may change what a context means. The others take it mutably for its caches, which is what lets an
/// act be tried without effect.
pub trait Game: Send + Sync + 'static {
    type Context: Send;
    /// An act whose content has been understood.
    type Move;
    /// Whether judging an act costs far more than reading it. No act of such a game is ever an input error.
    const IS_COSTLY: bool = true;

    fn rulebook(&self) -> &Rulebook;

    /// 1. The initial context.
    fn initial_context(&self, setting: Setting<'_>) -> Result<Self::Context, Stop>;

    /// 2. The acts. `kind` is the act's index in the rulebook.
    fn read(&self, context: &mut Self::Context, turn: Turn<'_>, kind: usize) -> Result<Self::Move, Stop>;

    /// 3. The combination rules. They may leave what they found out in the move, for the update to use.
    fn check(
        &self,
        context: &mut Self::Context,
        turn: Turn<'_>,
        play: &mut Self::Move,
        referee: &mut Referee<'_>,
    ) -> Result<(), Stop>;

    /// 4. The update rules.
    fn update(
        &self,
        context: &mut Self::Context,
        turn: Turn<'_>,
        play: Self::Move,
        chronicle: &mut Chronicle,
    ) -> Result<(), Stop>;

    /// 5. The end contexts.
    fn outcome(&self, context: &mut Self::Context) -> Result<Outcome, Stop>;

    fn outlook(&self, context: &mut Self::Context) -> Result<Outlook, Stop>;

    /// A sentence on why the outcome is what it is, where that is not plain.
    fn remark(&self, _: &mut Self::Context) -> Option<String> {
        None
    }

    /// The act that closed the game, if one has.
    fn closing<'c>(&self, _: &'c Self::Context) -> Option<&'c Cite> {
        None
    }

    /// Whether this move may still be made in a closed game.
    fn outlasts_closing(&self, _: &Self::Context, _: &Self::Move) -> bool {
        false
    }

    /// The parties of a game for two, once an act has stood.
    fn pair<'c>(&self, _: &'c Self::Context) -> Option<&'c [Agent; 2]> {
        None
    }

    /// Takes in a `utility` that came after the first act.
    fn declare(&self, _: &mut Self::Context, _: &Premise) -> Result<(), InputError> {
        Ok(())
    }
}

/// A game of any type.
pub trait AnyGame: Send + Sync {
    fn book(&self) -> &Rulebook;
    fn start(self: Arc<Self>, setting: Setting<'_>) -> Result<Box<dyn Dialogue>, Stop>;
}

/// A game under way.
pub trait Dialogue: Send {
    /// Judges an act and, if there is a chronicle to write in, lets it take effect.
    fn play(
        &mut self,
        turn: Turn<'_>,
        referee: &mut Referee<'_>,
        chronicle: Option<&mut Chronicle>,
    ) -> Result<(), Stop>;
    fn declare(&mut self, utility: &Premise) -> Result<(), InputError>;
    fn is_closed(&self) -> bool;
    fn is_costly(&self) -> bool;
    fn outcome(&mut self) -> Result<Outcome, Stop>;
    fn remark(&mut self) -> Option<String>;
    fn outlook(&mut self) -> Result<Outlook, Stop>;
}

struct Running<G: Game> {
    game: Arc<G>,
    context: G::Context,
}

impl<G: Game> AnyGame for G {
    fn book(&self) -> &Rulebook {
        self.rulebook()
    }

    fn start(self: Arc<Self>, setting: Setting<'_>) -> Result<Box<dyn Dialogue>, Stop> {
        Ok(Box::new(Running { context: self.initial_context(setting)?, game: self }))
    }
}

impl<G: Game> Dialogue for Running<G> {
    fn play(
        &mut self,
        turn: Turn<'_>,
        referee: &mut Referee<'_>,
        chronicle: Option<&mut Chronicle>,
    ) -> Result<(), Stop> {
        let (game, context) = (&*self.game, &mut self.context);
        let book = game.rulebook();
        let Some(kind) = book.act_index(&turn.act.kind) else {
            return Err(referee.stops(&UNKNOWN_ACT, || unknown_act(book, turn.act)));
        };
        let pair = game.pair(context);
        if !is_between(pair, turn.act) {
            check_parties(book, pair, turn.act, referee)?;
        }
        let mut play = game.read(context, turn, kind).map_err(|stop| match stop {
            Stop::BadContent(objection) => referee.stops(&BAD_CONTENT, || *objection),
            stop => stop,
        })?;
        if let Some(closing) = game.closing(context).filter(|_| !game.outlasts_closing(context, &play)).cloned() {
            let outcome = game.outcome(context)?;
            return Err(referee.stops(&AFTER_END, || after_end(book, turn.act, &closing, outcome)));
        }
        game.check(context, turn, &mut play, referee)?;
        chronicle.map_or(Ok(()), |chronicle| game.update(context, turn, play, chronicle))
    }

    fn declare(&mut self, utility: &Premise) -> Result<(), InputError> {
        self.game.declare(&mut self.context, utility)
    }

    fn is_costly(&self) -> bool {
        G::IS_COSTLY
    }

    fn is_closed(&self) -> bool {
        self.game.closing(&self.context).is_some()
    }

    fn outcome(&mut self) -> Result<Outcome, Stop> {
        self.game.outcome(&mut self.context)
    }

    fn remark(&mut self) -> Option<String> {
        self.game.remark(&mut self.context)
    }

    fn outlook(&mut self) -> Result<Outlook, Stop> {
        self.game.outlook(&mut self.context)
    }
}

fn unknown_act(book: &Rulebook, act: &Act) -> Objection {
    let acts = format!("its acts are {}", series(book.act_names(), "and"));
    let help = match misspelling_of(&act.kind, book.act_names()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("{acts}; to pass over others, use `--allow unknown-act`"),
    };
    Objection::new(format!("the {} game has no act `{}`", book.name, brief(&act.kind))).help(help).on_whole_act()
}

fn after_end(book: &Rulebook, act: &Act, closing: &Cite, outcome: Outcome) -> Objection {
    let mut note = closing.note(format!("it closed here, in {}", outcome.name()));
    note.place = note.place.focused(Focus::Statement);
    Objection::new(format!("{} goes on with `{}` after the {} game has closed", act.speaker, act.kind, book.name))
        .help("to start another dialogue, write `end` first, or give it a session of its own")
        .label("comes after the end")
        .related([note])
        .on_whole_act()
}

/// Whether the act is from one of the pair to the other, as nearly all are.
#[inline]
fn is_between(pair: Option<&[Agent; 2]>, act: &Act) -> bool {
    let (Some([one, other]), [hearer]) = (pair, &act.addressees[..]) else { return false };
    (act.speaker == *one && hearer == other) || (act.speaker == *other && hearer == one)
}

fn check_parties(book: &Rulebook, pair: Option<&[Agent; 2]>, act: &Act, referee: &mut Referee<'_>) -> Result<(), Stop> {
    const OWN_SESSION: &str = "give each dialogue a session of its own, or use `--classify`";
    let speaker = &act.speaker;
    let objection = if act.addressees.contains(speaker) {
        Objection::new(format!("{speaker} addresses itself")).help("the speaker comes first, then whom it speaks to")
    } else if book.two_party && act.addressees.len() > 1 {
        let message =
            format!("the {} game is for two, but {speaker} addresses {}", book.name, series(&act.addressees, "and"));
        Objection::new(message).help(OWN_SESSION)
    } else if let Some(pair @ [one, other]) = pair
        && let Some(third) = act.parties().find(|party| !pair.contains(party))
    {
        Objection::new(format!("{third} is no party to this {}, which is between {one} and {other}", book.name))
            .help(OWN_SESSION)
    } else {
        return Ok(());
    };
    Err(referee.stops(&WRONG_PARTY, || objection.on_whole_act()))
}
