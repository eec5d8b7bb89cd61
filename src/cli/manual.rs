//! `dialint man`: the pages of the manual, which are compiled in.

use anyhow::Result;

use super::arguments::Man;

pub fn run(_arguments: &Man) -> Result<u8> {
    anyhow::bail!("no page")
}
