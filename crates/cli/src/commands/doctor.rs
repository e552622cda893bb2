//! `doctor`.

use lastword_base::Problem;
use lastword_engine::{Engine, Subject};
use lastword_ports::outline::{Check, Finding};
use lastword_terminal::{Output, advice};

use crate::args::Doctor;

pub async fn run(engine: &Engine, Doctor { vendor, session }: Doctor, output: Output) -> Result<u8, Problem> {
    let subject = Subject { session, vendor: vendor.named().map(str::to_owned), url: None };
    let mut diagnosis = engine.doctor(&subject).await?;
    for step in diagnosis.checks.iter_mut().filter_map(|check| check.next_step.as_mut()) {
        *step = advice(step);
    }
    let code = output.either(&diagnosis, || diagnosis.checks.iter().map(lines).collect::<Vec<_>>().join("\n"));
    Ok(code.max(u8::from(!diagnosis.ok)))
}

pub fn lines(check: &Check) -> String {
    let finding = match check.finding {
        Finding::Ok => "ok",
        Finding::Warning => "warning",
        Finding::Failed => "FAILED",
        Finding::Skipped => "skipped",
    };
    let candidates = check.candidates.iter().map(|candidate| ("candidate", candidate.clone()));
    let more = candidates.chain(check.next_step.iter().map(|step| ("next", step.clone())));
    let more: String = more.map(|(label, text)| format!("\n{:26}{label}: {text}", "")).collect();
    format!("{finding:8}{:17} {}{more}", check.name, check.detail)
}
