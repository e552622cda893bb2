//! Turns a wish into the labels that would satisfy it.

use lastword_base::{Code, Problem};
use lastword_core::model::{CheckedChoice, ModelChoice, Selection};

use super::Axis;
use crate::rules::{EffortRule, ModelRule, PickerRules};

impl PickerRules {
    /// A label as it is compared: `GPT-5.5 Pro`, `gpt_5_5_pro` and `5.5Pro` are all `5.5 pro`.
    pub(super) fn key(&self, label: &str) -> String {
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

    pub(super) fn is_legacy(&self, label: &str) -> bool {
        self.legacy.as_ref().is_some_and(|legacy| legacy.0.is_match(&self.key(label)))
    }

    fn lists(&self, words: &[String], key: &str) -> bool {
        words.iter().any(|word| self.key(word) == key)
    }

    /// Where the effort with this label stands among the efforts.
    pub(super) fn effort_labelled(&self, label: &str) -> Option<usize> {
        let key = self.key(label);
        self.efforts
            .values()
            .position(|effort| self.lists(&effort.labels, &key) || self.lists(&effort.labels, without_version(&key)))
    }

    /// Splits a text such as `5.6 Sol Extra High` before the longest effort that it ends with.
    pub(super) fn split_effort<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let starts =
            text.char_indices().filter(|(at, c)| c.is_alphabetic() && !text[..*at].ends_with(char::is_alphabetic));
        let is_effort = |end: &str| self.efforts.values().any(|effort| self.lists(&effort.labels, &self.key(end)));
        starts.map(|(at, _)| text.split_at(at)).find(|(_, end)| is_effort(end))
    }

    fn model_named(&self, word: &str) -> Option<&ModelRule> {
        let key = self.key(word);
        self.models
            .iter()
            .find(|(name, model)| self.key(name) == key || self.lists(&model.aliases, &key))
            .map(|(_, model)| model)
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
pub(super) struct Target {
    /// The wish's own word for it.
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
        Self {
            word: word.to_owned(),
            keys: labels.map(|label| rules.key(label)).collect(),
            axis: Some(axis),
            by_alias: true,
            any: false,
        }
    }

    /// How well a label satisfies it; the least is the best.
    pub fn rank(&self, rules: &PickerRules, label: &str) -> Option<(usize, bool)> {
        let key = rules.key(label);
        if rules.is_legacy(label) && (self.by_alias || !self.keys.contains(&key)) {
            return None;
        }
        let versioned = |wanted: &String| !wanted.starts_with(char::is_numeric) && wanted == without_version(&key);
        self.keys
            .iter()
            .enumerate()
            .find(|(_, wanted)| **wanted == key || versioned(wanted))
            .map(|(at, wanted)| (at, *wanted != key))
    }

    /// Where the effort that it prefers stands among the efforts, if it is a known one.
    pub fn effort(&self, rules: &PickerRules) -> Option<usize> {
        rules.effort_labelled(self.keys.first()?)
    }
}

pub(crate) fn no_picker(vendor: &str) -> Problem {
    Problem::new(
        Code::Unsupported,
        format!("the rules of {vendor} have no model picker, so its page decides the model"),
    )
}

pub(crate) struct Plan {
    /// The ways to read the wish, in the order in which they are tried. `GPT-6 Pro` is one row, or a model and an effort.
    pub(super) readings: Vec<Vec<Target>>,
    pub checked: CheckedChoice,
}

impl Plan {
    pub fn new(rules: &PickerRules, vendor: &str, model_choice: &ModelChoice) -> Result<Self, Problem> {
        let (model, effort) =
            (model_choice.model.as_deref().map(str::trim), model_choice.effort.as_deref().map(str::trim));
        if let Some(blank) = [model, effort].into_iter().flatten().find(|word| rules.key(word).is_empty()) {
            return Err(Problem::input(format!("{blank:?} names no model or effort")));
        }
        if !model_choice.is_empty() && rules.buttons.is_empty() {
            return Err(no_picker(vendor));
        }
        if effort.is_some() && rules.efforts.is_empty() {
            return Err(Problem::new(Code::Unsupported, format!("{vendor} has no effort to choose, only a model")));
        }
        let mut plan = Self { readings: Vec::new(), checked: CheckedChoice::default() };
        plan.read(rules, model, effort)?;
        let unknown = model.filter(|model| effort.is_none() && rules.model_named(model).is_none());
        if let Some((model, effort)) =
            unknown.and_then(|model| rules.split_effort(model)).filter(|(model, _)| !rules.key(model).is_empty())
        {
            // If the two do not go together, the label as a whole may still be a row.
            let _ = plan.read(rules, Some(model.trim_end_matches(|c: char| !c.is_alphanumeric())), Some(effort));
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

    fn read(&mut self, rules: &PickerRules, model: Option<&str>, effort: Option<&str>) -> Result<(), Problem> {
        let named_effort = |word: &str| match rules.effort_named(word) {
            Some((_, effort)) => Target::alias(rules, word, effort.labels.iter(), Axis::Effort),
            None => Target::label(rules, word, None),
        };
        let mut targets = Vec::new();
        let mut level = effort.map(named_effort);
        match (model, model.and_then(|model| rules.model_named(model))) {
            (Some(word), Some(rule)) => {
                self.checked.slow |= rule.slow;
                targets.extend(
                    (!rule.labels.is_empty()).then(|| Target::alias(rules, word, rule.labels.iter(), Axis::Model)),
                );
                let fits =
                    |effort: &str| rules.effort_named(effort).is_some_and(|(name, _)| rule.efforts.contains(name));
                if !rule.efforts.is_empty() && !effort.is_some_and(fits) {
                    match effort {
                        Some(effort) if rules.lists(&rule.ignores, &rules.key(effort)) => {
                            self.checked
                                .warnings
                                .push(format!("effort-ignored: {word} has one effort, so {effort:?} changes nothing"));
                        }
                        Some(effort) => {
                            let (takes, which) = if rule.efforts.len() > 1 {
                                ("one of", rule.efforts.join(", "))
                            } else {
                                ("no", "effort".into())
                            };
                            return Err(Problem::input(format!(
                                "the model {word:?} takes {takes} {which}, so not {effort:?}"
                            )));
                        }
                        None => {}
                    }
                    let labels = rule
                        .efforts
                        .iter()
                        .filter_map(|name| rules.efforts.get(name))
                        .flat_map(|effort| &effort.labels);
                    level = Some(Target {
                        any: rule.efforts.len() > 1,
                        ..Target::alias(rules, word, labels, Axis::Effort)
                    });
                }
            }
            (Some(word), None)
                if rules.model_rows.is_none()
                    && rules.efforts.values().any(|it| rules.lists(&it.labels, &rules.key(word))) =>
            {
                if let Some(effort) = effort {
                    return Err(Problem::input(format!(
                        "{word:?} is itself an effort, so it does not go with {effort:?}"
                    )));
                }
                let labels = rules
                    .effort_labelled(word)
                    .and_then(|at| rules.efforts.get_index(at))
                    .map(|(_, effort)| &effort.labels);
                level = Some(Target::alias(
                    rules,
                    word,
                    std::iter::once(&word.to_owned()).chain(labels.into_iter().flatten()),
                    Axis::Effort,
                ));
            }
            (Some(word), None) => targets.push(Target::label(rules, word, None)),
            (None, _) => {}
        }
        self.checked.slow |=
            level.as_ref().is_some_and(|level| level.effort(rules).is_some_and(|at| at + 1 == rules.efforts.len()));
        targets.extend(level);
        self.readings.push(targets);
        Ok(())
    }
}
