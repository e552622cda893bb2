//! lastword's MCP server: it checks a call, hands it to the engine, and shapes the result for a client.
//!
//! It keeps nothing of its own between calls. All state is in the store, so a server can be restarted, and can share
//! its sessions with other servers and with the command line.

mod arguments;
mod call;
mod catalogue;
mod http;
mod inputs;
mod page_tools;
mod pages;
mod panel;
mod progress;
mod resources;
mod results;
mod schema;
mod server;
mod store_tools;
mod submit;
mod wait;

pub use call::{Limits, Program};
pub use http::Http;
pub use server::Server;
