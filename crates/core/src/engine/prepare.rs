//! Everything about a request that can be checked and worked out with no browser, and with nothing written.

use std::sync::Arc;

use serde::Serialize;

use super::Engine;
use super::inputs::{pack, pack_warnings, uploads};
use crate::context::{Excluded, Pack};
use crate::provider::{Feature, Location, Provider, Wish};
use crate::session::{Conversation, Session};
use crate::store::CONTEXT_FILE;
use crate::{ArchiveMode, Attachment, Code, MAX_PROMPT_CHARS, Problem, Request, sha256};

/// Packed context goes in the prompt while the two together are no longer than this.
const INLINE_CHARS: usize = 50_000;

pub(super) struct Prepared {
    pub provider: Arc<dyn Provider>,
    /// The session that this follows up.
    pub earlier: Option<Session>,
    /// Exactly what goes into the composer.
    pub prompt: String,
    pub uploads: Vec<Attachment>,
    pub upload_timeout: Option<std::time::Duration>,
    pub pack: Option<Pack>,
    /// The pack is too large for the prompt, and is one more upload.
    pub upload_pack: bool,
    pub wish: Wish,
    pub features: Vec<Feature>,
    pub start_url: String,
    /// The existing chat that the request's URL names.
    pub conversation: Option<Conversation>,
    pub archive: ArchiveMode,
    /// The turn can be expected to take very long.
    pub slow: bool,
    pub deadline: Option<jiff::Timestamp>,
    pub warnings: Vec<String>,
    /// Tells a repeat of this request from another under the same idempotency key.
    pub fingerprint: String,
}

/// What a request would send.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DryRun {
    pub vendor: String,
    pub url: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub prompt: String,
    pub files: Vec<Listed>,
    pub excluded: Vec<Excluded>,
    /// Of the packed context.
    pub estimated_tokens: u64,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub path: String,
    pub size_bytes: u64,
    /// `upload`, `context-inline` or `context-upload`.
    pub via: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_tokens: Option<u64>,
}

impl Engine {
    pub async fn dry_run(&self, request: &Request) -> Result<DryRun, Problem> {
        let Prepared { provider, earlier, prompt, uploads, pack, upload_pack, wish, start_url, warnings, .. } =
            self.prepare(request).await?;
        let (packed, excluded, estimated_tokens) =
            pack.map_or_else(Default::default, |pack| (pack.files, pack.excluded, pack.estimated_tokens));
        let via = if upload_pack { "context-upload" } else { "context-inline" };
        let uploads = uploads.into_iter().map(|file| Listed {
            path: file.path,
            size_bytes: file.size_bytes,
            via: "upload",
            estimated_tokens: None,
        });
        let packed = packed.into_iter().map(|file| Listed {
            path: file.path,
            size_bytes: file.size_bytes,
            via,
            estimated_tokens: Some(file.estimated_tokens),
        });
        Ok(DryRun {
            vendor: provider.vendor().to_owned(),
            url: earlier.as_ref().and_then(Session::reopen_at).map_or(start_url, |chat| chat.url.clone()),
            model: wish.model,
            effort: wish.effort,
            files: uploads.chain(packed).collect(),
            prompt,
            excluded,
            estimated_tokens,
            warnings,
        })
    }

    pub(super) async fn prepare(&self, request: &Request) -> Result<Prepared, Problem> {
        let vendor = request.vendor.as_deref();
        if request.session.is_some() && (request.url.is_some() || request.temporary) {
            return Err(Problem::input(
                "a follow-up stays in its session's chat, so it takes neither a URL nor temporary",
            ));
        }
        if request.idempotency_key.as_deref().is_some_and(|key| key.trim().is_empty()) {
            return Err(Problem::input("the idempotency key is empty"));
        }
        let earlier = request.session.as_deref().map(|prefix| self.choose(Some(prefix), vendor)).transpose()?;
        let provider = match &request.url {
            Some(url) => self.provider_of(url, vendor)?,
            None => self.provider(earlier.as_ref().map(|session| session.vendor.as_str()).or(vendor))?,
        };
        let mut prompt = normalised(&request.prompt)?;
        check_length(&prompt, MAX_PROMPT_CHARS, &*provider)?;

        let wish = self.wish_for(request, provider.vendor());
        let checked = provider.check_wish(&wish)?;
        let mut warnings = checked.warnings;
        let answers_question = earlier.as_ref().and_then(|session| session.turn(&session.latest()).problem());
        let research = request.research || answers_question.is_some_and(|problem| problem.code == Code::NeedsInput);
        let (start_url, conversation) = start(request, &*provider)?;
        let temporary = request.temporary || provider.is_temporary(&start_url);
        let asked =
            [(temporary, Feature::Temporary), (request.web_search, Feature::WebSearch), (research, Feature::Research)];
        let features: Vec<Feature> =
            asked.into_iter().filter_map(|(wanted, feature)| wanted.then_some(feature)).collect();
        features.iter().try_for_each(|feature| provider.check_feature(*feature))?;
        if request.web_search && research {
            return Err(Problem::input("research searches the web by itself, so it does not go with web search"));
        }

        let (files, max_tokens) = (request.clone(), request.max_tokens.or(self.defaults.max_tokens));
        let reading =
            tokio::task::spawn_blocking(move || Ok::<_, Problem>((uploads(&files)?, pack(&files, max_tokens)?)));
        let (uploads, pack) =
            reading.await.unwrap_or_else(|error| Err(Problem::input(format!("the files cannot be read: {error}"))))?;
        let mut upload_pack = false;
        if let Some(pack) = &pack {
            let inline = normalised(&format!("{prompt}\n\n{}", pack.text));
            // Editors drop control characters, and a file would no longer be what it was.
            let fits = |text: &String| {
                let most = if provider.traits().refuses_files { MAX_PROMPT_CHARS } else { INLINE_CHARS };
                check_length(text, most, &*provider).is_ok()
                    && !pack.text.contains(|c: char| c.is_control() && !"\n\t".contains(c))
            };
            match inline.ok().filter(fits) {
                Some(inline) => prompt = inline,
                None => upload_pack = true,
            }
            warnings.extend(pack_warnings(pack));
        }
        if provider.traits().trims_prompts && prompt.trim() != prompt {
            warnings.push(format!("prompt-trimmed: {} drops the white space around a prompt", provider.vendor()));
        }
        let packed = pack.iter().filter(|_| upload_pack).map(|pack| (CONTEXT_FILE, pack.text.len() as u64));
        let sizes: Vec<_> = uploads.iter().map(|file| (file.name.as_str(), file.size_bytes)).chain(packed).collect();
        provider.check_uploads(&sizes)?;
        sizes.iter().try_for_each(|(name, bytes)| self.browser.check_upload(name, *bytes))?;

        let Request { prompt: asked, wish: wished, files, context, url, web_search, .. } = request;
        let place = (provider.vendor(), earlier.as_ref().map(|session| &session.id), url, request.temporary);
        let named: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        let fingerprint =
            sha256(serde_json::json!([place, asked, wished, named, context, web_search, request.research]).to_string());
        let archive = request.archive.unwrap_or(self.defaults.archive);
        let slow = checked.slow || research;
        Ok(Prepared {
            provider,
            earlier,
            prompt,
            uploads,
            upload_timeout: request.upload_timeout,
            pack,
            upload_pack,
            wish,
            features,
            start_url,
            conversation,
            archive,
            slow,
            deadline: request.deadline,
            warnings,
            fingerprint,
        })
    }

    /// The prompt as it would be entered. It reads no file, so it is cheap enough for every row of a batch.
    pub(crate) fn check_prompt(&self, vendor: &str, prompt: &str) -> Result<String, Problem> {
        let prompt = normalised(prompt)?;
        check_length(&prompt, MAX_PROMPT_CHARS, &*self.sites.provider(vendor)?).map(|()| prompt)
    }

    fn wish_for(&self, request: &Request, vendor: &str) -> Wish {
        let default = self.defaults.wishes.get(vendor).filter(|_| request.wish.model.is_none());
        let Wish { model, effort } = default.cloned().unwrap_or_default();
        Wish { model: request.wish.model.clone().or(model), effort: request.wish.effort.clone().or(effort) }
    }
}

/// Line ends as LF, and none at the end. The editors can hold no other form.
fn normalised(prompt: &str) -> Result<String, Problem> {
    let prompt = prompt.replace("\r\n", "\n").replace('\r', "\n");
    if prompt.trim().is_empty() {
        return Err(Problem::input("the prompt is empty"));
    }
    if prompt.contains('\0') {
        return Err(Problem::input("the prompt holds a NUL byte, so it is not text"));
    }
    Ok(prompt.trim_end_matches('\n').to_owned())
}

fn check_length(prompt: &str, most: usize, provider: &dyn Provider) -> Result<(), Problem> {
    let within = |length: usize, limit: usize, who: &str| {
        let message = format!("the prompt has {length} characters, and {who} at most {limit}");
        if length > limit { Err(Problem::new(Code::TooLong, message)) } else { Ok(()) }
    };
    within(prompt.chars().count(), most, "lastword enters")?;
    let editor = format!("the editor of {} keeps", provider.vendor());
    provider.prompt_limit().map_or(Ok(()), |limit| within(prompt.encode_utf16().count(), limit, &editor))
}

fn start(request: &Request, provider: &dyn Provider) -> Result<(String, Option<Conversation>), Problem> {
    let url = request.url.as_deref().map_or_else(|| provider.start_url(), |url| url.trim().to_owned());
    match provider.locate(&url) {
        Location::Conversation { .. } if request.temporary => {
            Err(Problem::input("an existing chat cannot be made temporary"))
        }
        Location::Conversation { id, url: chat } => Ok((url, Some(Conversation { id, url: chat }))),
        _ if provider.home_of(&url).is_none() => Err(Problem::input(format!(
            "{url:?} is not a chat, or a page of {} on which one can begin",
            provider.vendor()
        ))),
        _ => Ok((if request.temporary { provider.temporary_url(&url) } else { url }, None)),
    }
}
