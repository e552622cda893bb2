//! The address of a chromedriver or a Grid, and requests to it. Its credentials go into a header and nowhere else.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use lastword_ports::browser::BrowserError;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, StatusCode};
use serde_json::{Value, json};
use thirtyfour::error::WebDriverResult;
use thirtyfour::session::http::{Body, HttpClient};
use url::{Host, Url};

use crate::webdriver::{brief, client_builder};

/// A WebDriver address. It prints without its credentials.
#[derive(Clone)]
pub struct Endpoint {
    /// Its path ends with a slash.
    url: Url,
    authorization: Option<HeaderValue>,
    client: Arc<OnceLock<Client>>,
}

impl FromStr for Endpoint {
    /// It never quotes the text, in which a password cannot be told apart if it is malformed.
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "must be an http or https address, such as http://grid.example:4444; \
                             in a password, percent-encode / ? and #";
        let mut url = Url::parse(text.trim()).map_err(|_| SHAPE)?;
        if !matches!(url.scheme(), "http" | "https") || url.path().contains('@') {
            return Err(SHAPE);
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err("cannot hold ? or #; give credentials as http://USER:PASSWORD@HOST, percent-encoded");
        }
        let mut authorization = None;
        if !url.username().is_empty() || url.password().is_some() {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<u8>>());
            let header = HeaderValue::from_str(&format!("Basic {encoded}")).map_err(|_| SHAPE)?;
            authorization.insert(header).set_sensitive(true);
            url.set_username("").and(url.set_password(None)).map_err(|()| SHAPE)?;
        }
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        Ok(Self { url, authorization, client: Arc::default() })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.url.as_str().trim_end_matches('/'))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub(crate) type Reply<T = Value> = Result<T, Failure>;

/// Why a request has no result.
#[derive(Debug, PartialEq)]
pub(crate) enum Failure {
    /// No WebDriver answered, or it wants other credentials.
    Unreachable(String),
    /// It took the request and gave no answer in time.
    Silent,
    /// WebDriver's own name for the error, and its message.
    Refused { error: String, message: String },
}

impl Failure {
    pub fn is(&self, name: &str) -> bool {
        matches!(self, Self::Refused { error, .. } if error == name)
    }

    pub fn says(&self, words: &str) -> bool {
        matches!(self, Self::Refused { message, .. } if message.contains(words))
    }
}

impl Endpoint {
    pub(crate) fn base(&self) -> &str {
        self.url.as_str()
    }

    pub(crate) fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    fn client(&self) -> Result<&Client, Failure> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let headers: HeaderMap = self.authorization.iter().map(|value| (AUTHORIZATION, value.clone())).collect();
        let mut builder = client_builder().default_headers(headers).connect_timeout(Duration::from_secs(10));
        builder = builder.redirect(reqwest::redirect::Policy::none());
        if self.is_loopback() {
            builder = builder.no_proxy();
        }
        if self.url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| Failure::Unreachable(root_cause(&error)))?;
        Ok(self.client.get_or_init(|| client))
    }

    pub(crate) async fn get(&self, path: &str, limit: Duration) -> Reply {
        self.request(Method::GET, path, Bytes::new(), limit).await
    }

    pub(crate) async fn post(&self, path: &str, body: Value, limit: Duration) -> Reply {
        self.request(Method::POST, path, body.to_string().into(), limit).await
    }

    pub(crate) async fn delete(&self, path: &str, limit: Duration) -> Reply {
        self.request(Method::DELETE, path, Bytes::new(), limit).await
    }

    pub(crate) async fn request(&self, method: Method, path: &str, body: Bytes, limit: Duration) -> Reply {
        let request = self.client()?.request(method, format!("{}{path}", self.url)).timeout(limit);
        // A Grid refuses JSON whose character set is not named.
        let request = request.header(CONTENT_TYPE, "application/json; charset=utf-8").body(body);
        let exchange = async {
            let response = request.send().await?;
            Ok((response.status(), response.bytes().await?))
        };
        let (status, bytes) = exchange.await.map_err(|error: reqwest::Error| match error {
            _ if error.is_timeout() && !error.is_connect() => Failure::Silent,
            _ => Failure::Unreachable(root_cause(&error)),
        })?;
        read_reply(status, &bytes)
            .inspect_err(|_| tracing::debug!(endpoint = %self, %status, "WebDriver refused a request"))
    }

    pub(crate) fn explain(&self, failure: &Failure) -> String {
        match failure {
            Failure::Unreachable(why) => format!("no WebDriver can be used at {self} ({why})"),
            Failure::Silent => format!("the WebDriver at {self} does not answer"),
            Failure::Refused { message, .. } => format!("the WebDriver at {self} says: {message}"),
        }
    }

    pub(crate) fn broken(&self, failure: &Failure) -> BrowserError {
        BrowserError::Disconnected(self.explain(failure))
    }

    /// A client with which thirtyfour joins a session that exists.
    pub(crate) fn resuming(&self, session: &str) -> Result<impl HttpClient + use<>, Failure> {
        Ok(Resuming { client: self.client()?.clone(), session: session.to_owned() })
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

fn read_reply(status: StatusCode, body: &[u8]) -> Reply {
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        let why = format!("HTTP {status}: check the USER:PASSWORD@ in --webdriver, and that this machine is allowed");
        return Err(Failure::Unreachable(why));
    }
    let value = serde_json::from_slice(body).ok().and_then(|mut reply: Value| reply.get_mut("value").map(Value::take));
    match value {
        Some(value) if status.is_success() => Ok(value),
        Some(value) if value["error"].is_string() => Err(Failure::Refused {
            error: value["error"].as_str().unwrap_or_default().to_owned(),
            message: brief(&value["message"].as_str().unwrap_or_default()),
        }),
        _ => Err(Failure::Unreachable(format!("what answers there, with HTTP {status}, is no WebDriver"))),
    }
}

/// thirtyfour can only begin with New Session, so that one request is answered here.
#[derive(Clone)]
struct Resuming {
    client: Client,
    session: String,
}

#[async_trait]
impl HttpClient for Resuming {
    async fn send(&self, request: http::Request<Body<'_>>) -> WebDriverResult<http::Response<Bytes>> {
        if !request.uri().path().ends_with("/session") {
            return HttpClient::send(&self.client, request).await;
        }
        Ok(http::Response::new(json!({"value": {"sessionId": self.session}}).to_string().into()))
    }

    async fn new(&self) -> Arc<dyn HttpClient> {
        Arc::new(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_decoded_into_a_header_and_never_shown() {
        let endpoint: Endpoint = " https://ann:s%2Fcr@t@Grid.example:4444/wd/hub// ".parse().unwrap();
        assert_eq!(format!("{endpoint} {endpoint:?}"), ["https://grid.example:4444/wd/hub"; 2].join(" "));
        assert_eq!(endpoint.base(), "https://grid.example:4444/wd/hub/");
        assert_eq!(endpoint.authorization.unwrap(), format!("Basic {}", BASE64_STANDARD.encode("ann:s/cr@t")));
        assert_eq!(
            "http://[::1]:9515".parse::<Endpoint>().map(|it| (it.is_loopback(), it.authorization)),
            Ok((true, None))
        );
    }

    #[test]
    fn an_address_in_which_a_secret_could_pass_for_something_else_is_refused() {
        let texts = [
            "grid:4444",
            "ann:secret@grid:4444",
            "ws://grid",
            "http://",
            "http://ann:12/secret@grid",
            "http://ann:12?secret@grid",
            "http://ann:12#secret@grid",
            "http://grid/?token=secret",
        ];
        for text in texts {
            assert!(text.parse::<Endpoint>().is_err(), "{text}");
        }
    }

    #[test]
    fn only_webdrivers_own_word_counts_as_a_refusal() {
        let read = |status, body: &str| read_reply(StatusCode::from_u16(status).unwrap(), body.as_bytes());
        assert_eq!(read(200, r#"{"value": null}"#), Ok(Value::Null));
        let gone = read(404, r#"{"value": {"error": "invalid session id", "message": "gone\nBuild info: 4"}}"#);
        assert_eq!(gone, Err(Failure::Refused { error: "invalid session id".into(), message: "gone".into() }));
        for (status, body) in [(401, ""), (404, "<html>"), (502, r#"{"value": 1}"#), (200, "[]"), (301, "")] {
            assert!(matches!(read(status, body), Err(Failure::Unreachable(_))), "{status} {body}");
        }
    }
}
