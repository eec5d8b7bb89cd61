//! Resolves the flags and the settings file into a plan for each input.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::common::Common;
use super::config::Config;
use super::layer::{Layer, MappingSource, Setting, is_game_file};
use crate::collections::Map;
use crate::games::OnViolation;
use crate::input::{Format, Mapping, ReadOptions};
use crate::model::Level;
use crate::monitor::{Catalog, DriverOptions, Options};
use crate::policy::shipped_policy;
use crate::report::is_label;
use crate::run::Plan;
use crate::source::{InputError, Source};

const MAX_TOOLS_BYTES: usize = 64 << 20;

impl Layer {
    fn of_flags(Common { judging, input, .. }: &Common) -> Layer {
        let map = input.map.as_ref().map(|code| MappingSource::Text(Setting::flag(code)));
        let map_file = input.map_file.as_ref().map(|file| MappingSource::File(Setting::flag(file)));
        Layer {
            game: judging.game.as_ref().map(Setting::flag),
            levels: judging.levels.0.iter().map(|(rule, level)| (Setting::flag(rule), *level)).collect(),
            buyers: judging.buyer.iter().map(Setting::flag).collect(),
            sellers: judging.seller.iter().map(Setting::flag).collect(),
            knowledge: judging.knowledge.iter().map(Setting::flag).collect(),
            from: input.from.as_ref().map(Setting::flag),
            mapping: map.or(map_file),
            all: judging.all.then_some(true),
            classify: judging.classify.then_some(true),
            ban_after: judging.ban_after,
            budget: judging.budget,
            as_played: judging.as_played.then_some(true),
            policies: judging.policy.iter().map(Setting::flag).collect(),
            tools: judging.tools.iter().map(Setting::flag).collect(),
            provider: judging.provider.as_ref().map(Setting::flag),
            labels: input.label.iter().map(Setting::flag).collect(),
            arguments: input.arg.as_chunks().0.iter().map(|[name, text]| (name.clone(), text.clone())).collect(),
            include: input.include.iter().map(Setting::flag).collect(),
            exclude: input.exclude.iter().map(Setting::flag).collect(),
            lines: input.lines.then_some(true),
            // Only `check` has `--baseline` and `--by`, and it resolves them itself.
            ..Layer::default()
        }
    }

    /// Keeps only the settings that add rules. A guard gets no others from a settings file that it has merely found.
    fn tightening(self, flags: &Layer) -> Layer {
        // Facts could satisfy a policy that the flags name, so they are kept only for the file's own policies.
        let knowledge = if flags.policies.is_empty() { self.knowledge } else { Vec::new() };
        Layer { policies: self.policies, levels: self.levels, ban_after: self.ban_after, knowledge, ..Layer::default() }
    }

    fn options(&self, config: &Config, catalog: &Catalog, driver: DriverOptions) -> Result<Options, InputError> {
        let mut options = Options::default();
        options.catalog = catalog.clone();
        if let Some(game) = &self.game {
            let name =
                if is_game_file(&game.value) { game.load_game(&mut options.catalog)? } else { game.value.clone() };
            options = game.used(|_| options.game(&name))?;
        }
        for name in &self.buyers {
            options = options.buyer(&name.value);
        }
        for name in &self.sellers {
            options = options.seller(&name.value);
        }
        if let Some(steps) = self.budget {
            options = options.budget(steps);
        }
        for file in &self.knowledge {
            options = file.used(|path| options.knowledge(path, Source::File(PathBuf::from(path)).open_named()?))?;
        }
        for file in &self.policies {
            // A guarded agent could write a file with the name of a shipped policy, so there the shipped one counts.
            let shipped = shipped_policy(&file.value).filter(|_| config.is_for_guard);
            let text = shipped.map_or_else(|| file.policy_text(), |text| Ok(text.to_owned()))?;
            options = options.policy(&file.value, &text)?;
        }
        for file in &self.tools {
            options =
                file.used(|path| options.tools(path, &Source::File(PathBuf::from(path)).read_up_to(MAX_TOOLS_BYTES)?))?;
        }
        if let Some(provider) = &self.provider {
            options = provider.used(|name| options.provider(name))?;
        }
        for (rule, level) in &self.levels {
            let is_untrusted = config.is_untrusted() && rule.place.is_some();
            let is_ignored = match options.catalog.rule(&rule.value) {
                // Two policies may each have a rule of this name, and a level holds for both.
                Ok(known) if is_untrusted => {
                    options.catalog.rules().any(|other| other.name == known.name && *level < options.level_of(other))
                }
                Ok(_) => false,
                Err(_) => {
                    (is_untrusted && *level != Level::Deny) || is_in_some_policy(&rule.value, config, &options.catalog)
                }
            };
            if !is_ignored {
                options = rule.used(|rule| options.level(rule, *level))?;
            }
        }
        let on_violation = match driver.on_violation {
            OnViolation::Stop | OnViolation::Continue if self.as_played == Some(true) => OnViolation::Apply,
            OnViolation::Stop if self.all == Some(true) => OnViolation::Continue,
            chosen => chosen,
        };
        options.driver = DriverOptions { on_violation, ..driver };
        options.classify = self.classify == Some(true);
        options.ban_after = self.ban_after.map(u64::from);
        Ok(options)
    }

    fn plan(&self, config: &Config, catalog: &Catalog, driver: DriverOptions) -> Result<Plan, InputError> {
        let options = self.options(config, catalog, driver)?;
        let format = self.from.as_ref().map(|from| from.used(Format::named)).transpose()?;
        let mapping = match &self.mapping {
            Some(MappingSource::Text(code)) => {
                Some(Mapping::new(if code.place.is_some() { "map" } else { "--map" }, &code.value, &self.arguments)?)
            }
            Some(MappingSource::File(file)) => Some(Mapping::new(&file.value, &file.file_text()?, &self.arguments)?),
            None => format
                .filter(|format| !format.is_shaped())
                .and_then(|format| Some(Mapping::new(format.name, format.mapping?, &self.arguments)))
                .transpose()?,
        };
        let reading = ReadOptions {
            has_knowledge: !self.knowledge.is_empty(),
            by_lines: self.lines == Some(true),
            labels: self.labels.iter().map(|label| label.value.as_str().into()).collect(),
            grouped_by: self.by.as_ref().map(|field| field.value.as_str().into()),
            ..options.reading()
        };
        Ok(Plan { options: Arc::new(options), format, mapping, reading })
    }
}

/// A level may be set for a rule that only the policy of some override has.
fn is_in_some_policy(rule: &str, config: &Config, catalog: &Catalog) -> bool {
    config.layers().flat_map(|layer| &layer.policies).any(|file| {
        let mut catalog = catalog.clone();
        file.policy_text().and_then(|text| catalog.load_policy(&file.value, &text)).is_ok()
            && catalog.rule(rule).is_ok()
    })
}

/// Gives the plan for each input, from the flags and the settings file.
pub struct Planner {
    pub config: Config,
    pub flags: Layer,
    driver: DriverOptions,
    /// It has every game file that the settings name anywhere, so that a rule is known wherever its level is set.
    catalog: Catalog,
    /// The plan for an input that no override matches.
    general: Arc<Plan>,
    /// The other plans made so far, by the numbers of the overrides that match.
    special: Map<Vec<usize>, Arc<Plan>>,
}

/// The built-in games, and those of all the game files that the settings name.
pub fn catalog_of(config: &Config) -> Result<Catalog, InputError> {
    let mut catalog = Catalog::default();
    for layer in config.layers() {
        for file in layer.game_files.iter().chain(layer.game.iter().filter(|game| is_game_file(&game.value))) {
            file.load_game(&mut catalog)?;
        }
    }
    Ok(catalog)
}

/// Reading a pipe could keep a hook waiting until its host gives up on it, and lets the call through.
fn require_regular_file(path: &str) -> Result<(), InputError> {
    if Path::new(path).metadata().is_ok_and(|file| !file.is_file()) {
        return Err(InputError::new(format!("`{path}` is not a regular file")));
    }
    Ok(())
}

/// Reads the settings file, and prints its warnings.
pub fn read_config(common: &Common) -> Result<Config, InputError> {
    if common.input.no_config {
        return Ok(Config::default());
    }
    let config = Config::find(common.input.config.as_deref())?;
    for warning in &config.warnings {
        let help = warning.help().map(|help| format!("; {help}")).unwrap_or_default();
        common.remark(&format!("{warning}{help}"));
    }
    Ok(config)
}

impl Planner {
    pub fn new(common: &Common, driver: DriverOptions) -> Result<Planner, InputError> {
        Planner::with_config(read_config(common)?, None, common, driver)
    }

    /// For a guard, such as the hook, which starts in whatever folder an agent works in. A settings file that is only found
    /// there may add policies and raise levels. Whatever else it says is ignored.
    pub fn for_guard(
        common: &Common,
        driver: DriverOptions,
        default_policy: Option<&str>,
    ) -> Result<Planner, InputError> {
        let mut config = Config { is_for_guard: true, ..read_config(common)? };
        if config.is_untrusted() {
            config.general = config.general.tightening(&Layer::of_flags(common));
            config.overrides.clear();
            for file in config.general.policies.iter().chain(&config.general.knowledge) {
                file.used(require_regular_file)?;
            }
        }
        let named = &config.general.policies;
        let is_replaced = match config.is_untrusted() {
            true => named.iter().any(|policy| Some(policy.value.as_str()) == default_policy),
            false => !named.is_empty(),
        };
        if common.judging.policy.is_empty() && !is_replaced {
            config.general.policies.extend(default_policy.map(Setting::flag));
        }
        Planner::with_config(config, None, common, driver)
    }

    /// `by` is the field that sessions are grouped by. It is read as a label too.
    pub fn with_config(
        config: Config,
        by: Option<&str>,
        common: &Common,
        driver: DriverOptions,
    ) -> Result<Planner, InputError> {
        if common.judging.as_played && driver.blocks() {
            let error = InputError::new("this command blocks an incoherent act, so it cannot take it as played");
            return Err(error.with_help("leave out `--as-played`, or check the log with `dialint --as-played`"));
        }
        let catalog = catalog_of(&config)?;
        let mut flags = Layer::of_flags(common);
        flags.by = by.map(Setting::flag);
        flags.labels.extend(by.filter(|field| is_label(field)).map(Setting::flag));
        let general = Arc::new(config.general.clone().under(&flags).plan(&config, &catalog, driver)?);
        let mut planner = Planner { config, flags, driver, catalog, general, special: Map::default() };
        // A mistake in an override is reported whether or not any file needs it today.
        for number in 0..planner.config.overrides.len() {
            planner.with_overrides(vec![number])?;
        }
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
        let settings = layers.fold(self.config.general.clone(), Layer::under);
        let plan = Arc::new(settings.plan(&self.config, &self.catalog, self.driver)?);
        Ok(Arc::clone(self.special.entry(numbers).or_insert(plan)))
    }
}
