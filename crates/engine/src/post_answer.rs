//! What follows a proof, once the answer is safely stored: its files, the archive, and the files that it is to be written to.
//! Whatever fails here is only a warning.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lastword_base::{Access, Code, Problem, private_dir};
use lastword_core::archive::{Archive, ArchiveMode, Facts, decide};
use lastword_core::generated::{Generated, Offered, SavedFile, picture_kind};
use lastword_core::ids::TurnId;
use lastword_core::page::Artifact;
use lastword_core::session::{Session, Turn};
use lastword_core::warning::Warning;
use lastword_ports::browser::{BrowserError, Pace};
use lastword_ports::site::Site;
use lastword_store::{LockName, keep_as_new};
use tokio::time::Instant;

use crate::call::Wait;
use crate::capture::Subject;
use crate::engine::Engine;
use crate::page::Page;

impl Engine {
    pub(crate) fn archive_decision(&self, session: &Session, id: &TurnId) -> Archive {
        let (turn, site) = (session.turn(id), self.site(Some(&session.vendor)).ok());
        // The site drops the parameter from a temporary chat's address, so the start is checked too.
        let addresses =
            || [Some(&session.start_url), session.conversation.as_ref().map(|chat| &chat.url)].into_iter().flatten();
        decide(Facts {
            mode: turn.archive_mode,
            has_url: session.reopen_at().is_some(),
            temporary: session.temporary
                || site.iter().any(|site| addresses().any(|url| site.urls().is_temporary(url))),
            saved: !turn.lacks_files(),
            awaits_repair: turn.archive_mode != ArchiveMode::Never && self.awaits_repair(session, id),
            multi_turn: session.joined || session.turns.iter().filter(|turn| turn.binding().is_some()).count() > 1,
            research: turn.research,
            in_project: site
                .iter()
                .any(|site| addresses().any(|url| site.urls().home_of(url).is_some_and(|home| !home.is_empty()))),
            complete: turn.is_complete(),
        })
    }

    /// Does what is still owed to a complete turn, and returns the session as it then is. `page` shows the turn;
    /// without one, the chat is opened only if a file is missing.
    pub(crate) async fn after_proof(
        &self,
        session: Session,
        id: &TurnId,
        page: Option<&mut Page>,
        wait: &Wait,
    ) -> Session {
        let session = self.fetch_and_archive(session, id, page, wait).await;
        self.write_outputs(session, id)
    }

    async fn fetch_and_archive(&self, session: Session, id: &TurnId, page: Option<&mut Page>, wait: &Wait) -> Session {
        let output_dir = wait.output_dir.as_deref();
        let archive_due =
            |turn: &Turn| turn.archive.as_ref().is_some_and(|archive| archive.should_archive && !archive.archived);
        let turn = session.turn(id);
        let moves = output_dir.is_some() && !turn.files.is_empty();
        if !(turn.lacks_files() || moves || (page.is_some() && archive_due(turn))) {
            return session;
        }
        let work = async {
            let busy = "another lastword command has been fetching this answer's files for minutes";
            let _alone = self
                .await_lock(LockName::PostAnswer(&id.session), Access::Alone, Duration::from_secs(300), busy)
                .await?;
            let session = self.store.load_turn(id)?;
            if wait.skip_files && session.turn(id).lacks_files() {
                return Err(Problem::input("the policy does not allow downloads (allowDownloads)"));
            }
            let site = self.site(Some(&session.vendor))?;
            let folder = output_dir.map(Path::to_owned).or_else(|| session.turn(id).output_dir.clone());
            let folder = folder.unwrap_or_else(|| self.store.turn_folder(id).join("files"));
            self.copy_saved(&session, id, &folder)?;
            let subject = Subject { session: Some(id.session.clone()), ..Subject::default() };
            let mut visit =
                if page.is_none() && session.turn(id).lacks_files() { Some(self.visit(&subject).await?) } else { None };
            let mut done = Ok(());
            if let Some(page) = page.or(visit.as_mut().map(|visit| &mut visit.page)) {
                done = self.save_files(&session, id, page, &*site, &folder).await;
                let decided = self.store.update(id, |session| {
                    let decision = self.archive_decision(session, id);
                    session.turn_mut(id).archive.take_if(|archive| !archive.archived);
                    session.turn_mut(id).archive.get_or_insert(decision);
                });
                if decided.is_ok_and(|session| archive_due(session.turn(id)) && session.latest() == *id) {
                    self.archive(id, page, &*site).await;
                }
            }
            if let Some(visit) = visit {
                self.leave(visit).await;
            }
            done
        };
        let failure = work.await.err();
        let noted = self.store.update(id, |session| {
            let turn = session.turn_mut(id);
            for file in turn.files.iter_mut().filter(|file| file.saved.is_none() && failure.is_some()) {
                file.failure = failure.as_ref().map(Problem::to_string);
            }
            if let Some(failure) = failure.as_ref().filter(|_| !turn.lacks_files()) {
                turn.warn(Warning::FilesNotCopied(failure.to_string()));
            }
        });
        noted.unwrap_or(session)
    }

    async fn archive(&self, id: &TurnId, page: &mut Page, site: &dyn Site) {
        let archived = site.archive(&mut *page.tab).await.map_err(Problem::from);
        // The chat is as the site has it, whether or not this note is kept.
        let _ = self.store.update(id, |session| {
            let turn = session.turn_mut(id);
            turn.archive.iter_mut().for_each(|archive| archive.archived = archived.is_ok());
            if let Err(problem) = &archived {
                turn.warn(Warning::ArchiveFailed(problem.to_string()));
            }
        });
    }

    /// Brings files that were saved elsewhere into the folder that is asked for now.
    fn copy_saved(&self, session: &Session, id: &TurnId, folder: &Path) -> Result<(), Problem> {
        let folder = std::path::absolute(folder)?;
        for (at, file) in session.turn(id).files.iter().enumerate() {
            if let Some(saved) = file.saved.as_ref().filter(|saved| Path::new(&saved.path).parent() != Some(&folder)) {
                let copy = keep_as_new(Path::new(&saved.path), &folder, &saved.name)?;
                self.note_file(id, at, Ok(copy))?;
            }
        }
        Ok(())
    }

    fn note_file(&self, id: &TurnId, at: usize, outcome: Result<SavedFile, Problem>) -> Result<(), Problem> {
        let note = |session: &mut Session| {
            if let Some(file) = session.turn_mut(id).files.get_mut(at) {
                (file.failure, file.saved) = (outcome.as_ref().err().map(Problem::to_string), outcome.ok());
            }
        };
        self.store.update(id, note).map(drop)
    }

    /// One at a time, since the browser has one download folder.
    async fn save_files(
        &self,
        session: &Session,
        id: &TurnId,
        page: &mut Page,
        site: &dyn Site,
        folder: &Path,
    ) -> Result<(), Problem> {
        let turn = session.turn(id);
        let mut missing: Vec<_> = turn.files.iter().enumerate().filter(|(_, file)| file.saved.is_none()).collect();
        // One that fails every time must not keep the others waiting behind it.
        missing.sort_by_key(|(_, file)| file.failure.is_some());
        // The files whose clicks have brought nothing. Their downloads may yet begin.
        let mut outstanding: Vec<&Offered> = Vec::new();
        for (at, file) in missing {
            let artifact = find_artifact(page, turn, at, site.info().timing.ready_ms.get() / 4).await?;
            let (offered, is_clicked) = (&file.offered, artifact.control.is_some());
            let could_be_mistaken =
                |late: &&Offered| late.name == offered.name || !(late.has_file_name() || offered.has_file_name());
            if is_clicked && outstanding.iter().any(could_be_mistaken) {
                continue;
            }
            let staging = self.store.turn_folder(id);
            private_dir(&staging)?;
            let staging = tempfile::Builder::new().prefix("incoming-").tempdir_in(&staging)?;
            let fetched = site.fetch(&mut *page.tab, &artifact, staging.path()).await.map_err(Problem::from);
            let is_anothers = |path: &PathBuf| {
                let is_named_as_another = turn.files.iter().any(|other| other.offered.is_named_as(path));
                let is_in_doubt = offered.has_file_name() && !outstanding.is_empty();
                is_clicked && !offered.is_named_as(path) && (is_named_as_another || is_in_doubt)
            };
            let fetched = fetched.and_then(|path| match is_anothers(&path) {
                true => Err(Problem::new(Code::LoadFailed, "the download that came is that of another file")),
                false => Ok(path),
            });
            outstanding.extend((is_clicked && fetched.is_err()).then_some(offered));
            self.note_file(id, at, fetched.and_then(|fetched| store_file(&fetched, folder, file, at + 1)))?;
        }
        Ok(())
    }
}

/// The page's controls for the turn's file number `at`, from 0.
async fn find_artifact(page: &mut Page, turn: &Turn, at: usize, limit: Duration) -> Result<Artifact, Problem> {
    let prompt = turn.prompt_id().cloned();
    page.focus(prompt.iter().cloned().collect());
    let (started, mut pace, mut seeks) = (Instant::now(), Pace::NOW, 0);
    while started.elapsed() < limit {
        let reading = match page.look(std::mem::replace(&mut pace, Pace::millis(200, 300))).await {
            Err(BrowserError::Interrupted(_)) => continue,
            reading => reading?,
        };
        let ours = reading.view.exchanges.iter().find(|exchange| exchange.id == prompt && !exchange.unmounted);
        let same =
            |artifact: &&Artifact| turn.files.get(at).is_some_and(|file| file.offered.name == artifact.offered.name);
        if let Some(artifact) = ours.and_then(|ours| ours.reply.artifacts.get(at)).filter(same) {
            return Ok(artifact.clone());
        }
        if ours.is_none() && !reading.view.exchanges.is_empty() {
            page.tab.seek(&page.probe, seeks).await?;
            seeks += 1;
        }
    }
    Err(Problem::new(Code::LoadFailed, "the page no longer shows it"))
}

fn store_file(fetched: &Path, folder: &Path, file: &Generated, number: usize) -> Result<SavedFile, Problem> {
    let mut head = Vec::new();
    fs_err::File::open(fetched)?.take(32).read_to_end(&mut head)?;
    // A button's label is often no file name, and then the browser's name for the download is better.
    let downloaded = fetched.file_name().and_then(|name| name.to_str()).filter(|name| name.contains('.'));
    let name = match (&file.offered.name, picture_kind(&head)) {
        (Some(name), _) => downloaded.filter(|_| !name.contains('.') || name.contains(' ')).unwrap_or(name).to_owned(),
        (None, Some(kind)) => format!("{}.{kind}", file.title(number)),
        (None, None) => return Err(Problem::new(Code::LoadFailed, "what came is not a picture")),
    };
    Ok(keep_as_new(fetched, folder, &name)?)
}
