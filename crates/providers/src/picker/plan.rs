//! Turns a requested model and effort into the labels that would satisfy it.

use lastword_base::{Code, Problem};
use lastword_core::model::{CheckedChoice, ModelChoice, Selection};
use lastword_core::warning::Warning;

use crate::rules::{EffortRule, ModelRule, PickerRules};

/// A picker has up to two things to choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Model,
    Effort,
}

impl PickerRules {
    /// A label as it is compared: `GPT-5.5 Pro`, `gpt_5_5_pro` and `5.5Pro` are all `5.5 pro`.
    pub fn key(&self, label: &str) -> String {
        let mut words: Vec<String> = Vec::new();
        let mut apart = true;
        for c in label.chars().flat_map(char::to_lowercase) {
            let last = words.last_mut().filter(|word| word.ends_with(char::is_numeric) == c.is_numeric());
            match last {
                _ if !c.is_alphanumeric() => {}
                Some(word) if !apart => word.push(c),
                Some(version) if c.is_numeric() => version.extend(['.', c]),
                _ => words.push(c.into()),
            }
            apart = !c.is_alphanumeric();
        }
        let brands = words.iter().take_while(|word| self.brands.contains(word)).count();
        words[brands.min(words.len().saturating_sub(1))..].join(" ")
    }

    pub fn is_legacy(&self, label: &str) -> bool {
        self.legacy.as_ref().is_some_and(|legacy| legacy.is_match(&self.key(label)))
    }

    pub fn lists(&self, words: &[String], key: &str) -> bool {
        words.iter().any(|word| self.key(word) == key)
    }

    /// Where the effort with this label stands among the efforts.
    pub fn effort_labelled(&self, label: &str) -> Option<usize> {
        let key = self.key(label);
        let has = |effort: &EffortRule, key| self.lists(&effort.labels, key);
        self.efforts.values().position(|effort| has(effort, &key) || has(effort, without_version(&key)))
    }

    fn is_effort_label(&self, label: &str) -> bool {
        self.efforts.values().any(|effort| self.lists(&effort.labels, &self.key(label)))
    }

    /// Splits a text such as `5.6 Sol Extra High` before the longest effort that it ends with.
    pub fn split_effort<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let starts =
            text.char_indices().filter(|(at, c)| c.is_alphabetic() && !text[..*at].ends_with(char::is_alphabetic));
        starts.map(|(at, _)| text.split_at(at)).find(|(_, end)| self.is_effort_label(end))
    }

    fn model_named(&self, word: &str) -> Option<&ModelRule> {
        let key = self.key(word);
        let found = self.models.iter().find(|(name, model)| self.key(name) == key || self.lists(&model.aliases, &key));
        found.map(|(_, model)| model)
    }

    /// An alias outranks a label, since `heavy` is an alias of one effort and a label of another.
    fn effort_named(&self, word: &str) -> Option<(&String, &EffortRule)> {
        let key = self.key(word);
        let by_alias =
            self.efforts.iter().find(|(name, effort)| self.key(name) == key || self.lists(&effort.aliases, &key));
        by_alias.or_else(|| self.efforts.iter().find(|(_, effort)| self.lists(&effort.labels, &key)))
    }
}

fn without_version(key: &str) -> &str {
    key.split_once(' ').filter(|(version, _)| version.starts_with(char::is_numeric)).map_or(key, |(_, name)| name)
}

/// One thing that the picker must show as selected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    /// The request's own word for it.
    pub word: String,
    /// The keys that satisfy it, best first.
    keys: Vec<String>,
    /// `None` is a label that could be on either.
    pub axis: Option<Axis>,
    /// It comes from an alias, so no legacy model will do.
    pub by_alias: bool,
    /// Whichever of the keys is selected already will do.
    pub any: bool,
}

impl Target {
    fn label(rules: &PickerRules, word: &str, axis: Option<Axis>) -> Self {
        Self { word: word.to_owned(), keys: vec![rules.key(word)], axis, by_alias: false, any: false }
    }

    fn alias<'l>(rules: &PickerRules, word: &str, labels: impl Iterator<Item = &'l String>, axis: Axis) -> Self {
        let keys = labels.map(|label| rules.key(label)).collect();
        Self { word: word.to_owned(), keys, axis: Some(axis), by_alias: true, any: false }
    }

    /// How well a label satisfies it; the least is the best.
    pub fn rank(&self, rules: &PickerRules, label: &str) -> Option<(usize, bool)> {
        let key = rules.key(label);
        if rules.is_legacy(label) && (self.by_alias || !self.keys.contains(&key)) {
            return None;
        }
        let followed =
            key.rsplit_once(' ').filter(|(_, last)| rules.versions_follow && last.starts_with(char::is_numeric));
        let name = followed.map_or(without_version(&key), |(name, _)| name);
        let versioned = |wanted: &String| !wanted.starts_with(char::is_numeric) && wanted == name;
        let at = self.keys.iter().position(|wanted| *wanted == key || versioned(wanted))?;
        Some((at, self.keys[at] != key))
    }

    /// Where the effort that it prefers stands among the efforts, if it is a known one.
    pub fn effort(&self, rules: &PickerRules) -> Option<usize> {
        rules.effort_labelled(self.keys.first()?)
    }
}

pub(crate) fn no_picker(vendor: &str) -> Problem {
    let message = format!("the rules of {vendor} have no model picker, so its page decides the model");
    Problem::new(Code::Unsupported, message)
}

pub(crate) struct Plan {
    /// The ways to read the request, in the order in which they are tried. `GPT-6 Pro` is one row, or a model and an effort.
    pub readings: Vec<Vec<Target>>,
    pub checked: CheckedChoice,
}

impl Plan {
    pub fn new(rules: &PickerRules, vendor: &str, choice: &ModelChoice) -> Result<Self, Problem> {
        let (model, effort) = (choice.model.as_deref().map(str::trim), choice.effort.as_deref().map(str::trim));
        if let Some(blank) = [model, effort].into_iter().flatten().find(|word| rules.key(word).is_empty()) {
            return Err(Problem::input(format!("{blank:?} names no model or effort")));
        }
        if !choice.is_empty() && rules.buttons.is_empty() {
            return Err(no_picker(vendor));
        }
        if effort.is_some() && rules.efforts.is_empty() {
            return Err(Problem::new(Code::Unsupported, format!("{vendor} has no effort to choose, only a model")));
        }
        let mut plan = Self { readings: Vec::new(), checked: CheckedChoice::default() };
        plan.add_reading(rules, model, effort)?;
        let unknown = model.filter(|model| effort.is_none() && rules.model_named(model).is_none());
        if let Some((model, effort)) =
            unknown.and_then(|model| rules.split_effort(model)).filter(|(model, _)| !rules.key(model).is_empty())
        {
            // If the two do not go together, the label as a whole may still be a row.
            let _ = plan.add_reading(rules, Some(model.trim_end_matches(|c: char| !c.is_alphanumeric())), Some(effort));
        }
        Ok(plan)
    }

    /// Labels are taken as they stand, since one can also be the alias of another row.
    pub fn of_selection(rules: &PickerRules, vendor: &str, selection: &Selection) -> Result<Self, Problem> {
        let ModelChoice { model, effort } = &selection.labels;
        if selection.labels.is_empty() {
            return Self::new(rules, vendor, &ModelChoice { model: selection.button.clone(), effort: None });
        }
        let target = |label: &Option<String>, axis| Some(Target::label(rules, label.as_ref()?, Some(axis)));
        let targets = target(model, Axis::Model).into_iter().chain(target(effort, Axis::Effort));
        Ok(Self { readings: vec![targets.collect()], checked: CheckedChoice::default() })
    }

    /// Adds one way to read the request.
    fn add_reading(&mut self, rules: &PickerRules, model: Option<&str>, effort: Option<&str>) -> Result<(), Problem> {
        let mut targets = Vec::new();
        let mut level = effort.map(|word| match rules.effort_named(word) {
            Some((_, effort)) => Target::alias(rules, word, effort.labels.iter(), Axis::Effort),
            None => Target::label(rules, word, None),
        });
        match (model, model.and_then(|model| rules.model_named(model))) {
            (Some(word), Some(rule)) => {
                self.checked.slow |= rule.slow;
                if !rule.labels.is_empty() {
                    targets.push(Target::alias(rules, word, rule.labels.iter(), Axis::Model));
                }
                level = self.effort_of_model(rules, word, rule, effort)?.or(level);
            }
            (Some(word), None) if rules.model_rows.is_none() && rules.is_effort_label(word) => {
                if let Some(effort) = effort {
                    return Err(Problem::input(format!(
                        "{word:?} is itself an effort, so it does not go with {effort:?}"
                    )));
                }
                let known = rules.effort_labelled(word).into_iter().flat_map(|at| &rules.efforts[at].labels);
                level = Some(Target::alias(rules, word, [&word.to_owned()].into_iter().chain(known), Axis::Effort));
            }
            (Some(word), None) => targets.push(Target::label(rules, word, None)),
            (None, _) => {}
        }
        let place = level.as_ref().and_then(|level| level.effort(rules));
        self.checked.slow |= place.is_some_and(|at| at + 1 == rules.efforts.len());
        targets.extend(level);
        self.readings.push(targets);
        Ok(())
    }

    /// The effort that the model `word` stands for. `None` if it stands for none, or if `effort` is one of its own.
    fn effort_of_model(
        &mut self,
        rules: &PickerRules,
        word: &str,
        rule: &ModelRule,
        effort: Option<&str>,
    ) -> Result<Option<Target>, Problem> {
        let is_its_own = |effort| rules.effort_named(effort).is_some_and(|(name, _)| rule.efforts.contains(name));
        if rule.efforts.is_empty() || effort.is_some_and(is_its_own) {
            return Ok(None);
        }
        let any = rule.efforts.len() > 1;
        if let Some(effort) = effort {
            if !rules.lists(&rule.ignores, &rules.key(effort)) {
                let takes = if any { format!("one of {}", rule.efforts.join(", ")) } else { "no effort".into() };
                return Err(Problem::input(format!("the model {word:?} takes {takes}, so not {effort:?}")));
            }
            self.checked
                .warnings
                .push(Warning::EffortIgnored(format!("{word} has one effort, so {effort:?} changes nothing")));
        }
        let labels = rule.efforts.iter().filter_map(|name| rules.efforts.get(name)).flat_map(|effort| &effort.labels);
        Ok(Some(Target { any, ..Target::alias(rules, word, labels, Axis::Effort) }))
    }
}
