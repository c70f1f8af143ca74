//! The back office.

mod browser;
mod finance;
mod forms;
mod frame;
mod guards;
mod lending;
mod market;
mod pages;
mod scene;
mod tab;

use std::collections::BTreeMap;

use crate::harness::{Client, Reply, Request};

/// A browser's cookie and its forms' token, over plain HTTP.
#[derive(Clone)]
struct Desk {
    node: Client,
    cookie: String,
    token: String,
}

impl Desk {
    async fn stranger(node: &Client) -> Self {
        let page =
            Request(node.http.get(format!("{}/console/sign-in", node.url))).await.expect(200);
        Self { node: node.clone(), cookie: cookie_in(&page), token: value_of(&page, "_token") }
    }

    async fn sign_in(node: &Client, key: &str) -> Self {
        let mut desk = Self::stranger(node).await;
        desk.cookie = cookie_in(&desk.post("/sign-in", &[("key", key)]).await.expect(303));
        desk.token = value_of(&desk.get("/parties").await.expect(200), "_token");
        desk
    }

    fn get(&self, path: &str) -> Request {
        Request(self.node.http.get(self.url(path))).header("cookie", &self.cookie)
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Request {
        let fields = [fields, &[("_token", &self.token)]].concat();
        Request(self.node.http.post(self.url(path)).form(&fields)).header("cookie", &self.cookie)
    }

    /// Sends the page's form for this path as a browser would, after typing in some of its fields.
    fn send(&self, page: &Reply, path: &str, typed: &[(&str, &str)]) -> Request {
        let mut fields = fields_of(page, path);
        fields.extend(typed.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        Request(self.node.http.post(self.url(path)).form(&fields)).header("cookie", &self.cookie)
    }

    fn url(&self, path: &str) -> String {
        format!("{}/console{path}", self.node.url)
    }
}

fn cookie_in(reply: &Reply) -> String {
    reply.header("set-cookie").split(';').next().unwrap().to_owned()
}

/// Of the page's first field with this name.
fn value_of(page: &Reply, name: &str) -> String {
    all_between(&page.text, &format!(r#"name="{name}" value=""#), "\"")[0].to_owned()
}

/// What the page's form for this path holds before anything is typed.
#[track_caller]
fn fields_of(page: &Reply, path: &str) -> BTreeMap<String, String> {
    let start = format!(r#"method="post" action="/console{path}">"#);
    assert_shows(page, &start);
    let form = all_between(&page.text, &start, "</form>")[0];
    let attribute = |tag: &str, name: &str| {
        all_between(tag, &format!(r#"{name}=""#), "\"").first().copied().unwrap_or("").to_owned()
    };
    let inputs =
        all_between(form, "<input ", ">").into_iter().map(|tag| (tag, attribute(tag, "value")));
    let selects = all_between(form, "<select ", "</select>").into_iter().map(|select| {
        let options = all_between(select, "<option ", ">");
        let chosen = options.iter().find(|tag| tag.ends_with(" selected")).unwrap_or(&options[0]);
        (select, attribute(chosen, "value"))
    });
    let areas = all_between(form, "<textarea ", "</textarea>").into_iter();
    let areas = areas.map(|area| (area, area.split_once('>').unwrap().1.to_owned()));
    (inputs.chain(selects).chain(areas))
        .map(|(tag, value)| {
            (attribute(tag, "name"), quick_xml::escape::unescape(&value).unwrap().into())
        })
        .collect()
}

fn all_between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

#[track_caller]
fn assert_shows(page: &Reply, text: &str) {
    assert!(page.text.contains(text), "no {text:?} in {}", page.text);
}
