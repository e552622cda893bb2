//! One prompt put to several vendors or models side by side. Each gets a session of its own.

use std::sync::OnceLock;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use lastword_base::Problem;
use lastword_core::model::ModelChoice;
use lastword_core::report::{Report, Sent, Status};
use lastword_engine::answers::{Answer, for_seat};
use lastword_engine::{Engine, Event, Request, Vendors, Wait};

/// The most seats that a panel can have.
pub const MOST_SEATS: usize = 12;

/// One member of a panel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seat {
    pub(crate) vendor: String,
    pub(crate) model_choice: ModelChoice,
}

/// Whether a `--vendor` value is more than a vendor's name.
pub fn is_list(text: &str) -> bool {
    text.contains([',', ':']) || text.trim().eq_ignore_ascii_case("all")
}

/// Reads `all`, or a list such as `chatgpt:pro,gemini`. An item is `VENDOR[:MODEL[:EFFORT]]`.
pub fn seats(list: &str, vendors: &Vendors) -> Result<Vec<Seat>, Problem> {
    let (list, mut seats) = (list.to_lowercase(), Vec::new());
    for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let mut parts = item.split(':').map(|part| Some(part.trim().to_owned()).filter(|part| !part.is_empty()));
        let [vendor, model, effort] = [(); 3].map(|()| parts.next().flatten());
        let (Some(vendor), None, false) = (vendor, parts.next(), item.ends_with(':')) else {
            return Err(Problem::input(format!("{item:?} is not VENDOR, VENDOR:MODEL or VENDOR:MODEL:EFFORT")));
        };
        if vendor != "all" && !vendors.known.contains(&vendor) {
            let known = vendors.known.join(", ");
            return Err(Problem::input(format!("there is no vendor {vendor:?}; the vendors are {known}, or all")));
        }
        for vendor in if vendor == "all" { &vendors.all[..] } else { std::slice::from_ref(&vendor) } {
            let seat = Seat {
                vendor: vendor.clone(),
                model_choice: ModelChoice { model: model.clone(), effort: effort.clone() },
            };
            if seats.contains(&seat) {
                return Err(Problem::input(format!("the list of vendors has {} twice", seat.label())));
            }
            if seats.len() == MOST_SEATS {
                return Err(Problem::input(format!("the list of vendors has more than {MOST_SEATS} items")));
            }
            seats.push(seat);
        }
    }
    if seats.is_empty() { Err(Problem::input("the list of vendors is empty")) } else { Ok(seats) }
}

impl Seat {
    /// The seat as it is written in a list.
    pub fn label(&self) -> String {
        let [model, effort] =
            [&self.model_choice.model, &self.model_choice.effort].map(|part| part.as_deref().unwrap_or_default());
        format!("{}:{model}:{effort}", self.vendor).trim_end_matches(':').to_owned()
    }

    /// `common` as it goes to this seat, whose own model and effort come first.
    pub fn fill(&self, common: &Request) -> Request {
        let ModelChoice { model, effort } = self.model_choice.clone();
        let model_choice = ModelChoice {
            model: model.or(common.model_choice.model.clone()),
            effort: effort.or(common.model_choice.effort.clone()),
        };
        Request { vendor: Some(self.vendor.clone()), model_choice, ..common.clone() }
    }
}

/// Each seat's label and request. Under an idempotency key, each seat has a key of its own.
pub fn requests(seats: &[Seat], common: &Request) -> Result<Vec<(String, Request)>, Problem> {
    if common.session.is_some() || common.url.is_some() {
        return Err(Problem::input("a panel begins a new chat with each vendor, so it takes no session and no URL"));
    }
    let request = |seat: &Seat| {
        let (label, mut request) = (seat.label(), seat.fill(common));
        // A blank key stays blank, for the engine to refuse.
        if let Some(key) = request.idempotency_key.as_mut().filter(|key| !key.trim().is_empty()) {
            *key = format!("{key}\npanel {label}");
        }
        (label, request)
    };
    Ok(seats.iter().map(request).collect())
}

/// The status of several turns taken together. What another try could still mend comes first.
pub fn overall(statuses: impl IntoIterator<Item = Status>) -> Status {
    use Status::*;
    let order = [Blocked, Polling, Error, Stopped, Unproven, Sent, Complete];
    statuses.into_iter().min_by_key(|status| order.iter().position(|each| each == status)).unwrap_or(Complete)
}

/// The exit code for all the answers. It is 2 only if every request was refused, since 2 says that nothing was sent.
pub fn exit_code(answers: &[Answer]) -> u8 {
    if answers.iter().all(|answer| answer.report.exit_code() == 2) {
        return 2;
    }
    Report::new(overall(answers.iter().map(|answer| answer.report.status)), Sent::Unknown).exit_code()
}

/// How far each seat is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    Sent,
    Answered,
}

/// Runs the requests at once, until all have ended or `stop` resolves. Events come with their request's index.
pub async fn ask(
    engine: &Engine,
    requests: &[(String, Request)],
    (until, wait): (Until, Wait),
    stop: impl Future<Output = ()>,
    events: &(dyn Fn(usize, Event) + Send + Sync),
) -> Vec<Answer> {
    let sessions = vec![OnceLock::new(); requests.len()];
    let mut reports = vec![None; requests.len()];
    let one = |at: usize| {
        let (request, session, wait) = (&requests[at].1, &sessions[at], wait.clone());
        async move {
            let events = |event| {
                if let Event::Turn { session_id, turn, .. } = &event {
                    session.get_or_init(|| (session_id.clone(), *turn));
                }
                events(at, event);
            };
            match until {
                Until::Sent => (at, engine.send(request, wait, &events).await),
                Until::Answered => (at, engine.ask(request, wait, &events).await),
            }
        }
    };
    let all = (0..requests.len()).map(one).collect::<FuturesUnordered<_>>().for_each(|(at, report)| {
        reports[at] = Some(report);
        std::future::ready(())
    });
    tokio::select! { biased; () = stop => {}, () = all => {} }

    let answers = requests.iter().zip(reports).zip(&sessions).map(|(((label, request), report), session)| {
        let report =
            report.unwrap_or_else(|| engine.interrupted(session.get().cloned(), request.idempotency_key.as_deref()));
        let report = for_seat(label, Report { vendor: request.vendor.clone(), ..report });
        Answer { label: label.clone(), times: engine.times(&report), report }
    });
    answers.collect()
}

#[cfg(test)]
mod tests {
    use lastword_engine::Times;
    use lastword_engine::answers::markdown;

    use super::*;

    fn read(list: &str) -> Result<Vec<Seat>, Problem> {
        let known = ["chatgpt", "gemini", "grok", "mine"].map(String::from).to_vec();
        seats(list, &Vendors { all: known[..3].to_vec(), known })
    }

    #[test]
    fn a_list_names_vendors_models_and_efforts() {
        let cases = [
            ("ALL", "chatgpt gemini grok"),
            ("all,mine", "chatgpt gemini grok mine"),
            (" ChatGPT : Pro , gemini,", "chatgpt:pro gemini"),
            ("chatgpt:thinking:high,chatgpt::low", "chatgpt:thinking:high chatgpt::low"),
            ("all,grok:heavy", "chatgpt gemini grok grok:heavy"),
        ];
        for (list, labels) in cases {
            assert_eq!(read(list).unwrap().iter().map(Seat::label).collect::<Vec<_>>().join(" "), labels);
        }
        let crowd = (0..13).map(|n| format!("grok:{n},")).collect::<String>();
        let mistakes = [
            ("chatgpt,bard", "\"bard\""),
            ("all,gemini", "gemini twice"),
            (",", "empty"),
            (":pro", "VENDOR:MODEL"),
            ("grok:", "VENDOR:MODEL"),
            ("grok:a:b:c", "VENDOR:MODEL"),
            (&crowd, "more than 12"),
        ];
        for (list, named) in mistakes {
            assert!(read(list).unwrap_err().message.contains(named), "{list}");
        }
    }

    #[test]
    fn each_seat_keeps_its_own_model_and_key() {
        let model_choice = ModelChoice { model: Some("fast".into()), effort: None };
        let common = Request { model_choice, idempotency_key: Some("k".into()), ..Request::default() };
        let seats = read("chatgpt:pro,chatgpt").unwrap();
        let [(_, pro), (_, plain)] = &requests(&seats, &common).unwrap()[..] else { panic!("two requests") };
        assert_eq!(
            (pro.model_choice.model.as_deref(), plain.model_choice.model.as_deref()),
            (Some("pro"), Some("fast"))
        );
        assert_ne!(pro.idempotency_key, plain.idempotency_key);
        assert!(requests(&seats, &Request { session: Some("01K".into()), ..common }).is_err());
    }

    #[test]
    fn only_proven_text_is_printed_and_exit_2_means_that_nothing_went() {
        let answer = |label: &str, report| Answer { label: label.into(), report, times: Times::default() };
        let done =
            answer("a", Report { answer_text: Some("Two.\n".into()), ..Report::new(Status::Complete, Sent::Yes) });
        let running = Report { partial_text: Some("Thr".into()), ..Report::new(Status::Polling, Sent::Yes) };
        let (running, refused) = (answer("b", running), answer("c", Problem::input("no").into()));
        assert_eq!(
            markdown(&[done.clone(), running.clone()], str::to_owned),
            "# a (complete)\n\nTwo.\n\n# b (polling)\n\nNo answer yet. Next: run `lastword poll ID`."
        );
        let panels: [&[_]; 4] = [&[&done], &[&done, &refused], &[&refused], &[&refused, &running]];
        let codes = panels.map(|panel| exit_code(&panel.iter().copied().cloned().collect::<Vec<_>>()));
        assert_eq!(codes, [0, 1, 2, 3]);
    }
}
