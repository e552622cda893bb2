//! How far a prompt has got on its way to the site.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(super) enum Delivery {
    /// Send has not been clicked, or the click provably missed.
    Unsent,
    /// This is stored before the click, so the prompt may or may not have gone.
    Clicked(Intent),
    /// The page has shown the prompt. One that was adopted or imported has no intent.
    Confirmed(Option<Intent>, Binding),
}

/// The form that a delivery has in the record.
#[derive(Serialize, Deserialize)]
struct Stored {
    intent: Option<Intent>,
    binding: Option<Binding>,
}

impl From<Stored> for Delivery {
    fn from(Stored { intent, binding }: Stored) -> Self {
        match binding {
            Some(binding) => Self::Confirmed(intent, binding),
            None => intent.map_or(Self::Unsent, Self::Clicked),
        }
    }
}

impl From<Delivery> for Stored {
    fn from(delivery: Delivery) -> Self {
        match delivery {
            Delivery::Unsent => Self { intent: None, binding: None },
            Delivery::Clicked(intent) => Self { intent: Some(intent), binding: None },
            Delivery::Confirmed(intent, binding) => Self { intent, binding: Some(binding) },
        }
    }
}

/// A click on Send, and the page as it was just before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    pub at: Timestamp,
    /// Names the click to the page, which remembers whether it landed.
    pub token: String,
    pub document: String,
    /// Traffic up to this serial in that document belongs to earlier turns.
    pub after_traffic: u64,
    /// The ids of the prompts that were on the page, oldest first.
    pub earlier: Vec<String>,
    /// How many prompts the chat held, on a site that has no ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompts_before: Option<usize>,
}

/// The site's id for our prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    pub id: Option<String>,
    /// The site can no longer replace the id.
    pub firm: bool,
}
