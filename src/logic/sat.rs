//! The SAT solver, which sees only the ground clauses that one search has run into.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, Var, lbool};

use super::budget::{Budget, Decided};
use super::id::Id;
use super::violations::Literal;
use crate::collections::IndexMap;

/// A conflict takes about as long as this many steps of a join, and a little more for each literal learnt.
const CONFLICT_STEPS: u64 = 150;

#[derive(Default)]
struct Meter {
    spent: u64,
    allowed: u64,
}

impl Callbacks for Meter {
    fn on_new_clause(&mut self, clause: &[Lit], _: ClauseKind) {
        self.spent += CONFLICT_STEPS + 4 * clause.len() as u64;
    }

    fn stop(&self) -> bool {
        self.spent > self.allowed
    }
}

pub(super) struct Sat {
    solver: Solver<Meter>,
    variables: IndexMap<Id, Var>,
}

impl Sat {
    pub fn new() -> Sat {
        Sat { solver: Solver::new(SolverOpts::default(), Meter::default()), variables: IndexMap::default() }
    }

    /// The solver tries each atom at its `usual` value first, so that its model stays close to ours.
    pub fn add(&mut self, literals: impl Iterator<Item = Literal>, usual: impl Fn(Id) -> bool) {
        let Sat { solver, variables } = self;
        let literal = |(atom, value)| {
            Lit::new(*variables.entry(atom).or_insert_with(|| solver.new_var(lbool::new(usual(atom)), true)), value)
        };
        let mut clause = literals.map(literal).collect();
        solver.add_clause_reuse(&mut clause);
    }

    pub fn atoms(&self) -> impl Iterator<Item = Id> {
        self.variables.keys().copied()
    }

    /// A value for each atom, unless the clauses and the assumptions have no model.
    pub fn solve(&mut self, assumed: &[Literal], budget: &mut Budget) -> Decided<Option<Vec<Literal>>> {
        for &literal in assumed {
            self.add([literal].into_iter(), |_| false);
        }
        budget.spend(2 * self.variables.len() + self.solver.num_clauses() as usize)?;
        *self.solver.cb_mut() = Meter { spent: 0, allowed: budget.left() };
        let verdict = self.solver.solve_limited(&[]);
        budget.spend(self.solver.cb().spent as usize)?;
        let value = |(&atom, &variable): (&Id, &Var)| (atom, self.solver.value_var(variable) == lbool::TRUE);
        Ok((verdict != lbool::FALSE).then(|| self.variables.iter().map(value).collect()))
    }
}
