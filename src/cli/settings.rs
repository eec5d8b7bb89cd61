//! Resolves the flags and the settings file into a plan for each input.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arguments::Common;
use super::config::Config;
use crate::collections::Map;
use crate::games::{Catalog, Level};
use crate::input::{Format, Mapping, Reading, Source};
use crate::monitor::Options;
use crate::notation::{InputError, Place};

/// All that is needed to read and judge an input.
pub struct Plan {
    pub options: Arc<Options>,
    pub reading: Reading,
}

/// What a subcommand asks for, whatever the settings say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Check,
    Next,
    Trace,
    Mediate,
    Filter,
}

/// A value, with its place if it comes from a settings file.
#[derive(Clone)]
pub struct Setting {
    pub value: String,
    pub place: Option<Place>,
}

#[derive(Clone)]
pub enum Program {
    Text(Setting),
    File(Setting),
}

/// The settings from one source: the top of the file, one of its overrides, or the flags.
#[derive(Clone, Default)]
pub struct Layer {
    pub game: Option<Setting>,
    pub game_files: Vec<Setting>,
    pub levels: Vec<(Setting, Level)>,
    pub buyers: Vec<Setting>,
    pub sellers: Vec<Setting>,
    pub knowledge: Vec<Setting>,
    pub from: Option<Setting>,
    pub mapping: Option<Program>,
    pub all: Option<bool>,
    pub classify: Option<bool>,
    pub ban_after: Option<NonZeroU64>,
    pub budget: Option<u64>,
}

pub fn is_game_file(name: &str) -> bool {
    name.contains(['/', '\\', '.'])
}

impl Setting {
    pub fn flag(value: &(impl AsRef<Path> + ?Sized)) -> Setting {
        Setting { value: value.as_ref().to_string_lossy().into_owned(), place: None }
    }

    /// Uses the value, and points any complaint about it at where it was set.
    fn used<T>(&self, to: impl FnOnce(&str) -> Result<T, InputError>) -> Result<T, InputError> {
        to(&self.value).map_err(|error| error.or_placed(self.place.clone()))
    }

    fn file_text(&self) -> Result<String, InputError> {
        self.used(|path| Source::File(PathBuf::from(path)).read_to_string())
    }

    /// Loads the game file of this name, and gives the name of its game.
    pub fn load_game(&self, catalog: &mut Catalog) -> Result<String, InputError> {
        catalog.load(&self.value, &self.file_text()?)
    }
}

impl Layer {
    fn of_flags(Common { judging, input, .. }: &Common) -> Layer {
        Layer {
            game: judging.game.as_ref().map(Setting::flag),
            game_files: Vec::new(),
            levels: judging.levels.0.iter().map(|(rule, level)| (Setting::flag(rule), *level)).collect(),
            buyers: judging.buyer.iter().map(Setting::flag).collect(),
            sellers: judging.seller.iter().map(Setting::flag).collect(),
            knowledge: judging.knowledge.iter().map(Setting::flag).collect(),
            from: input.from.as_ref().map(Setting::flag),
            mapping: input.map.as_ref().map(Setting::flag).map(Program::Text).or(input
                .map_file
                .as_ref()
                .map(Setting::flag)
                .map(Program::File)),
            all: judging.all.then_some(true),
            classify: judging.classify.then_some(true),
            ban_after: judging.ban_after,
            budget: judging.budget,
        }
    }

    /// Lists of files and of levels add up. The roles go together, and a format brings its own mapping or none.
    fn under(self, top: &Layer) -> Layer {
        let top = top.clone();
        let names_roles = !(top.buyers.is_empty() && top.sellers.is_empty());
        let same_format = top
            .from
            .as_ref()
            .zip(self.from.as_ref())
            .map_or(top.from.is_none(), |(one, other)| one.value == other.value);
        Layer {
            game: top.game.or(self.game),
            game_files: [self.game_files, top.game_files].concat(),
            levels: [self.levels, top.levels].concat(),
            buyers: if names_roles { top.buyers } else { self.buyers },
            sellers: if names_roles { top.sellers } else { self.sellers },
            knowledge: [self.knowledge, top.knowledge].concat(),
            mapping: top.mapping.or(self
                .mapping
                .filter(|_| same_format || self.from.is_none() && !top.from.as_ref().is_some_and(is_self_contained))),
            from: top.from.or(self.from),
            all: top.all.or(self.all),
            classify: top.classify.or(self.classify),
            ban_after: top.ban_after.or(self.ban_after),
            budget: top.budget.or(self.budget),
        }
    }

    fn options(&self, catalog: &Catalog, manner: Manner) -> Result<Options, InputError> {
        let mut options = Options::default();
        options.catalog = catalog.clone();
        if let Some(game) = &self.game {
            let name =
                if is_game_file(&game.value) { game.load_game(&mut options.catalog)? } else { game.value.clone() };
            options = game.used(|_| options.game(&name))?;
        }
        options = self.buyers.iter().fold(options, |options, name| options.buyer(&name.value));
        options = self.sellers.iter().fold(options, |options, name| options.seller(&name.value));
        options = self.budget.into_iter().fold(options, Options::budget);
        for file in &self.knowledge {
            options = file.used(|path| options.knowledge(path, Source::File(PathBuf::from(path)).open_named()?))?;
        }
        options = self
            .levels
            .iter()
            .try_fold(options, |options, (rule, level)| rule.used(|rule| options.level(rule, *level)))?;
        options.narrate = manner != Manner::Check;
        options.all = self.all == Some(true) || options.narrate;
        (options.chronicle, options.governs) = (manner == Manner::Trace, manner == Manner::Filter);
        options.distrust_comments = matches!(manner, Manner::Mediate | Manner::Filter);
        (options.classify, options.ban_after) = (self.classify == Some(true), self.ban_after.map(u64::from));
        Ok(options)
    }

    fn plan(&self, catalog: &Catalog, manner: Manner) -> Result<Plan, InputError> {
        let options = self.options(catalog, manner)?;
        let format = self.from.as_ref().map(|from| from.used(Format::named)).transpose()?;
        let mapping = match &self.mapping {
            Some(Program::Text(code)) => {
                Some(Mapping::new(if code.place.is_some() { "map" } else { "--map" }, &code.value)?)
            }
            Some(Program::File(file)) => Some(Mapping::new(&file.value, &file.file_text()?)?),
            None => format.and_then(|format| Some(Mapping::new(format.name, format.mapping?))).transpose()?,
        };
        let (live, roles, catalog) =
            (options.distrust_comments, options.environment.roles.clone(), options.catalog.clone());
        Ok(Plan {
            options: Arc::new(options),
            reading: Reading { format, mapping, live, echoes: manner == Manner::Filter, roles, catalog },
        })
    }
}

/// Whether a format has no use for a mapping that was written for another.
fn is_self_contained(from: &Setting) -> bool {
    Format::named(&from.value).is_ok_and(|format| format.mapping.is_some() || !format.has_records)
}

pub struct Planner {
    config: Config,
    flags: Layer,
    manner: Manner,
    /// With every game file that the settings name anywhere, so that a rule is known wherever its level is set.
    catalog: Catalog,
    general: Arc<Plan>,
    /// By the numbers of the overrides that hold.
    special: Map<Vec<usize>, Arc<Plan>>,
}

pub fn catalog_of(config: &Config) -> Result<Catalog, InputError> {
    let mut catalog = Catalog::default();
    for layer in [&config.general].into_iter().chain(config.overrides.iter().map(|found| &found.layer)) {
        let mut files = layer.game_files.iter().chain(layer.game.iter().filter(|game| is_game_file(&game.value)));
        files.try_for_each(|file| file.load_game(&mut catalog).map(drop))?;
    }
    Ok(catalog)
}

impl Planner {
    pub fn new(common: &Common, manner: Manner) -> Result<Planner, InputError> {
        let config =
            if common.input.no_config { Config::default() } else { Config::find(common.input.config.as_deref())? };
        let (flags, catalog) = (Layer::of_flags(common), catalog_of(&config)?);
        let general = Arc::new(config.general.clone().under(&flags).plan(&catalog, manner)?);
        let mut planner = Planner { config, flags, manner, catalog, general, special: Map::default() };
        // A mistake in an override is reported whether or not any file needs it today.
        (0..planner.config.overrides.len()).try_for_each(|number| planner.with_overrides(vec![number]).map(drop))?;
        Ok(planner)
    }

    pub fn general(&self) -> &Arc<Plan> {
        &self.general
    }

    /// Whether the flags themselves give a mapping, which must then not go unused.
    pub fn maps_by_flag(&self) -> bool {
        self.flags.mapping.is_some()
    }

    pub fn for_path(&mut self, path: &Path) -> Result<Arc<Plan>, InputError> {
        self.with_overrides(self.config.overrides_for(path))
    }

    fn with_overrides(&mut self, numbers: Vec<usize>) -> Result<Arc<Plan>, InputError> {
        if let Some(plan) = if numbers.is_empty() { Some(&self.general) } else { self.special.get(&numbers) } {
            return Ok(Arc::clone(plan));
        }
        let layers = numbers.iter().map(|&number| &self.config.overrides[number].layer).chain([&self.flags]);
        let plan = Arc::new(layers.fold(self.config.general.clone(), Layer::under).plan(&self.catalog, self.manner)?);
        Ok(Arc::clone(self.special.entry(numbers).or_insert(plan)))
    }
}
