//! The pages that stand in place of a chat: checks, sign-in forms and notices.
//!
//! Some live on other hosts in reality. Here they stay on the site's own, as nothing may leave loopback.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};

use crate::{Obstacle, Site};

pub(crate) const CHALLENGE_SCRIPT: &str = "/cdn-cgi/challenge-platform/scripts/jsd/main.js";

const UNUSUAL_TRAFFIC: &str = "/sorry/index";
const TERMS: &str = "/tos-gate";

fn sign_in_path(site: Site) -> &'static str {
    match site {
        Site::ChatGpt => "/auth/login",
        Site::Gemini => "/v3/signin",
        Site::Grok => "/sign-in",
        Site::Claude => "/login",
    }
}

/// The reply to a request for a chat page, if this obstacle replaces the whole page.
pub(crate) fn instead_of_the_page(site: Site, obstacle: Obstacle) -> Option<Response> {
    let redirect = |path| Redirect::temporary(path).into_response();
    Some(match obstacle {
        Obstacle::SignInPage => redirect(sign_in_path(site)),
        Obstacle::Terms => redirect(TERMS),
        Obstacle::HumanCheck if site == Site::Gemini => redirect(UNUSUAL_TRAFFIC),
        Obstacle::HumanCheck if site == Site::Claude => {
            let body = r#"<div role="main"><h1>claude.ai</h1><h2>Performing security verification</h2></div>"#;
            (StatusCode::FORBIDDEN, wall("Just a moment...", body)).into_response()
        }
        Obstacle::HumanCheck => {
            let body = format!(
                r#"<div role="main"><h2 id="challenge-running">Verify you are human by completing the action below.</h2>
                <form id="challenge-form"><input type="checkbox"></form></div><script src="{CHALLENGE_SCRIPT}"></script>"#
            );
            (StatusCode::FORBIDDEN, wall("Just a moment...", &body)).into_response()
        }
        Obstacle::AccountBlocked => wall(
            "ChatGPT",
            r#"<div role="dialog" aria-modal="true"><h2>Suspicious activity detected</h2>
            <p>Please secure your account to regain access.</p><button>Secure account</button></div>"#,
        ),
        Obstacle::AccountChooser => wall(
            "ChatGPT",
            r#"<div role="dialog" aria-modal="true"><h2>Welcome back</h2><p>Choose an account to continue.</p>
            <ul><li><button>ada@example.org</button></li><li><button>work@example.org</button></li></ul></div>"#,
        ),
        Obstacle::Dialog
        | Obstacle::AgeCheck
        | Obstacle::RateLimit
        | Obstacle::UsageCap
        | Obstacle::Subscription
        | Obstacle::NoProject
        | Obstacle::LoadFailed => return None,
    })
}

/// The page at the end of one of those redirects.
pub(crate) fn at(site: Site, path: &str) -> Option<Response> {
    let (title, body) = match path {
        UNUSUAL_TRAFFIC => ("Sorry", "<p>Our systems have detected unusual traffic from your computer network.</p>"),
        TERMS => ("Grok", "<main><h1>Terms of Service</h1><button>Accept</button></main>"),
        "/login" if site == Site::Claude => {
            ("Claude", r#"<main><button data-testid="login-with-google">Continue with Google</button></main>"#)
        }
        _ if path == sign_in_path(site) => {
            ("Sign in", r#"<main><h1>Sign in</h1><input type="email"><button>Continue</button></main>"#)
        }
        _ => return None,
    };
    Some(wall(title, body))
}

fn wall(title: &str, body: &str) -> Response {
    let head = format!(r#"<meta charset="utf-8"><title>{title}</title><link rel="icon" href="data:,">"#);
    Html(format!(r#"<!doctype html><html lang="en"><head>{head}</head><body>{body}</body></html>"#)).into_response()
}
