//! Shares the browser's one pipe among clients, each of which seems to have a socket of its own.
//!
//! A client is a DevTools session. It gets the messages of that session and of those that it attaches in turn.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};

/// What Chrome says on a tab's own socket when the tab has closed.
pub(super) const TARGET_CLOSED: &str = r#"{"method":"Inspector.detached","params":{"reason":"target_closed"}}"#;

/// A message of the protocol, with its contents left unread.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    params: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    error: Option<&'a RawValue>,
}

impl Envelope<'_> {
    fn text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The session that this event says has begun or ended.
    fn subject(&self) -> Option<String> {
        serde_json::from_str::<Envelope>(self.params?.get()).ok()?.session_id
    }
}

pub(super) struct Client {
    session: String,
    inbox: mpsc::UnboundedSender<String>,
}

enum Caller {
    Keeper(oneshot::Sender<Value>),
    /// With the id and the session that the client named.
    Client(Arc<Client>, Option<i64>, Option<String>),
}

struct Routes {
    last_id: i64,
    callers: HashMap<i64, Caller>,
    /// By session.
    owners: HashMap<String, Arc<Client>>,
    last_used: Instant,
}

pub(super) struct Router {
    to_browser: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
    ended: watch::Sender<bool>,
}

impl Router {
    pub fn new(to_browser: mpsc::UnboundedSender<String>) -> Self {
        let routes = Routes { last_id: 0, callers: HashMap::new(), owners: HashMap::new(), last_used: Instant::now() };
        Self { to_browser, routes: Mutex::new(routes), ended: watch::Sender::new(false) }
    }

    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.routes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every call gets an id of the router's own, since the browser names no session when it refuses one.
    fn number(&self, caller: Caller) -> i64 {
        let mut routes = self.routes();
        // Chrome's ids have 32 bits.
        let id = routes.last_id % i64::from(i32::MAX) + 1;
        routes.last_id = id;
        routes.callers.insert(id, caller);
        id
    }

    fn send(&self, message: String) {
        // A pipe that takes nothing is about to be found closed.
        let _ = self.to_browser.send(message);
    }

    /// The result of one of the keeper's own calls: null if it failed, and `None` if the browser has ended.
    pub async fn call(&self, method: &str, params: Value) -> Option<Value> {
        let (reply, replied) = oneshot::channel();
        self.send(json!({"id": self.number(Caller::Keeper(reply)), "method": method, "params": params}).to_string());
        tokio::select! { result = replied => result.ok(), () = self.ended() => None }
    }

    pub async fn targets(&self) -> Option<Vec<Value>> {
        self.call("Target.getTargets", json!({})).await?["targetInfos"].as_array().cloned()
    }

    pub async fn tabs(&self) -> Option<Vec<String>> {
        let pages = self.targets().await?.into_iter().filter(|target| target["type"] == "page");
        Some(pages.filter_map(|page| page["targetId"].as_str().map(str::to_owned)).collect())
    }

    /// Gives a client a session on a target, or else on the browser. `None` if there is no such target.
    pub async fn add_client(&self, target: Option<&str>, inbox: mpsc::UnboundedSender<String>) -> Option<Arc<Client>> {
        let attached = match target {
            Some(id) => self.call("Target.attachToTarget", json!({"targetId": id, "flatten": true})).await?,
            None => self.call("Target.attachToBrowserTarget", json!({})).await?,
        };
        let client = Arc::new(Client { session: attached["sessionId"].as_str()?.to_owned(), inbox });
        self.routes().owners.insert(client.session.clone(), client.clone());
        Some(client)
    }

    /// Ends a client's session, and with it whatever the client had switched on or attached.
    pub async fn remove_client(&self, client: &Arc<Client>) {
        self.routes().owners.retain(|_, owner| !Arc::ptr_eq(owner, client));
        self.routes().callers.retain(|_, caller| !matches!(caller, Caller::Client(of, ..) if Arc::ptr_eq(of, client)));
        self.call("Target.detachFromTarget", json!({"sessionId": client.session})).await;
    }

    /// Passes a client's call on. What is no call is dropped.
    pub fn forward(&self, client: &Arc<Client>, text: &str) {
        let Ok(mut call) = serde_json::from_str::<Envelope>(text) else { return };
        let named = call.session_id.take();
        if named.is_none() {
            self.routes().last_used = Instant::now();
        }
        call.session_id = named.clone().or_else(|| Some(client.session.clone()));
        call.id = Some(self.number(Caller::Client(client.clone(), call.id, named)));
        self.send(call.text());
    }

    /// Passes the browser's reply or event to whomever it is for.
    pub fn deliver(&self, text: &str) {
        let Ok(mut message) = serde_json::from_str::<Envelope>(text) else { return };
        let mut routes = self.routes();
        let client = match message.id.map(|id| routes.callers.remove(&id)) {
            Some(None) => return,
            Some(Some(Caller::Keeper(reply))) => {
                let result = message.result.and_then(|result| serde_json::from_str(result.get()).ok());
                return drop(reply.send(result.unwrap_or_default()));
            }
            Some(Some(Caller::Client(client, id, named))) => {
                (message.id, message.session_id) = (id, named);
                client
            }
            None => {
                let owner = message.session_id.as_ref().and_then(|session| routes.owners.get(session)).cloned();
                routes.follow_sessions(&message, owner.as_ref());
                let Some(owner) = owner else { return };
                message.session_id.take_if(|session| *session == owner.session);
                owner
            }
        };
        // The client may be leaving.
        let _ = client.inbox.send(message.text());
    }

    /// How long no client has asked anything of its own target. A listener that only answers the workers of a tab
    /// is no use of the browser.
    pub fn unused_for(&self) -> Duration {
        let routes = self.routes();
        let is_asked = routes.callers.values().any(|caller| matches!(caller, Caller::Client(_, _, None)));
        if is_asked { Duration::ZERO } else { routes.last_used.elapsed() }
    }

    /// Says that the pipe has closed.
    pub fn end(&self) {
        self.ended.send_replace(true);
    }

    pub async fn ended(&self) {
        // The sender is ours, so the wait cannot fail.
        let _ = self.ended.subscribe().wait_for(|ended| *ended).await;
    }
}

impl Routes {
    fn follow_sessions(&mut self, event: &Envelope, owner: Option<&Arc<Client>>) {
        match event.method.as_deref() {
            Some("Target.attachedToTarget") => self.owners.extend(event.subject().zip(owner.cloned())),
            Some("Target.detachedFromTarget") => {
                let Some((session, client)) = event.subject().and_then(|ended| self.owners.remove_entry(&ended)) else {
                    return;
                };
                if session == client.session {
                    let _ = client.inbox.send(TARGET_CLOSED.to_owned());
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Messages = mpsc::UnboundedReceiver<String>;

    fn taken(messages: &mut Messages) -> Vec<Value> {
        std::iter::from_fn(|| messages.try_recv().ok()).map(|text| serde_json::from_str(&text).unwrap()).collect()
    }

    async fn new_client(router: &Router, pipe: &mut Messages, session: &str) -> (Arc<Client>, Messages) {
        let (inbox, received) = mpsc::unbounded_channel();
        let (client, ()) = tokio::join!(router.add_client(Some("tab"), inbox), async {
            let call: Value = serde_json::from_str(&pipe.recv().await.unwrap()).unwrap();
            router.deliver(&json!({"id": call["id"], "result": {"sessionId": session}}).to_string());
        });
        (client.unwrap(), received)
    }

    #[tokio::test]
    async fn each_client_gets_its_own_replies_and_the_events_of_its_own_sessions() {
        let (to_browser, mut pipe) = mpsc::unbounded_channel();
        let router = Router::new(to_browser);
        let (first, mut to_first) = new_client(&router, &mut pipe, "A").await;
        let (second, mut to_second) = new_client(&router, &mut pipe, "B").await;
        for client in [&first, &second] {
            router.forward(client, r#"{"id":1,"method":"Page.enable"}"#);
            router.forward(client, "no call");
        }
        let calls = taken(&mut pipe);
        assert_eq!(calls.iter().map(|call| &call["sessionId"]).collect::<Vec<_>>(), ["A", "B"]);
        assert_eq!(router.unused_for(), Duration::ZERO);

        let worker = json!({"sessionId": "W"});
        let from_browser = [
            json!({"id": calls[1]["id"], "error": {"message": "no session"}}),
            json!({"id": calls[0]["id"], "sessionId": "A", "result": {}}),
            json!({"method": "Target.attachedToTarget", "sessionId": "A", "params": worker}),
            json!({"method": "Runtime.bindingCalled", "sessionId": "W"}),
            json!({"method": "Runtime.bindingCalled", "sessionId": "nobody's"}),
            json!({"method": "Target.detachedFromTarget", "params": {"sessionId": "B"}}),
        ];
        from_browser.iter().for_each(|message| router.deliver(&message.to_string()));
        let attached = json!({"method": "Target.attachedToTarget", "params": worker});
        assert_eq!(taken(&mut to_first), [json!({"id": 1, "result": {}}), attached, from_browser[3].clone()]);
        let closed = serde_json::from_str(TARGET_CLOSED).unwrap();
        assert_eq!(taken(&mut to_second), [json!({"id": 1, "error": {"message": "no session"}}), closed]);
    }
}
