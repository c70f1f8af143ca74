//! Headless Chromium, driven over WebDriver. A test that uses it is `#[ignore = "needs Chromium"]`.

use std::{path::Path, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use fullbook::sandbox::{Folder, Process, find_program, free_port};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::eventually;

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// Elements are named by CSS selectors, and each method waits for its element.
pub struct Browser {
    http: reqwest::Client,
    session: String,
    // Fields drop in this order: the process must end before its folder goes.
    _driver: Process,
    _folder: Folder,
}

impl Browser {
    /// Start a `World` first: it installs the TLS provider that the HTTP client asks for.
    pub async fn start() -> Self {
        let (folder, port) = (Folder::create("chromium").unwrap(), free_port().unwrap());
        let mut command = Command::new(find_program("chromedriver").expect("./dev test --full"));
        command.arg(format!("--port={port}")).env("HOME", folder.path());
        command.env("TMPDIR", folder.path());
        let driver = Process::spawn(&mut command, &folder, Signal::SIGKILL).unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let url = format!("http://127.0.0.1:{port}");
        eventually("chromedriver answers", async || {
            http.get(format!("{url}/status")).send().await.ok()
        })
        .await;

        let args = [
            "--headless",
            // Its sandbox does not start as root or in a container, and it sees only our pages.
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,900",
        ];
        let wishes = json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"args": args},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        }}});
        let mut browser =
            Self { http, session: format!("{url}/session"), _driver: driver, _folder: folder };
        let session = browser.send("", wishes).await.unwrap();
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    pub async fn open(&self, url: &str) {
        self.send("/url", json!({"url": url})).await.unwrap();
    }

    pub async fn reload(&self) {
        self.send("/refresh", json!({})).await.unwrap();
    }

    /// Sets the size of the page, which may be narrower than a window can be.
    pub async fn resize(&self, width: u32, height: u32) {
        let params =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        let command = json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params});
        self.send("/goog/cdp/execute", command).await.unwrap();
    }

    /// Runs a function body in the page. If it returns a promise, that is awaited.
    pub async fn run(&self, script: &str) -> Value {
        self.send("/execute/sync", json!({"script": script, "args": []})).await.unwrap()
    }

    pub async fn click(&self, selector: &str) {
        self.on_element(selector, "click", json!({})).await;
    }

    /// Replaces what a field holds, by typing.
    pub async fn fill(&self, selector: &str, text: &str) {
        self.on_element(selector, "clear", json!({})).await;
        self.on_element(selector, "value", json!({"text": text})).await;
    }

    /// Waits until one of these elements shows `expected` within its text.
    pub async fn expect_text(&self, selector: &str, expected: &str) {
        let script = format!(
            "return [...document.querySelectorAll({})].some(e => e.innerText.includes({}))",
            json!(selector),
            json!(expected)
        );
        eventually(&format!("{selector} shows {expected:?}"), async || {
            let shown = self.send("/execute/sync", json!({"script": script, "args": []})).await;
            (shown == Ok(json!(true))).then_some(())
        })
        .await;
    }

    pub async fn screenshot(&self, png: impl AsRef<Path>) {
        let command = json!({"cmd": "Page.captureScreenshot", "params": {}});
        let shot = self.send("/goog/cdp/execute", command).await.unwrap();
        std::fs::write(png, BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap())
            .unwrap();
    }

    /// What scripts have thrown and the page's policy has blocked since the last call.
    pub async fn errors(&self) -> Vec<Value> {
        let log = self.send("/se/log", json!({"type": "browser"})).await.unwrap();
        let entries = log.as_array().unwrap().iter();
        entries.filter(|entry| entry["source"] != "network").cloned().collect()
    }

    async fn on_element(&self, selector: &str, action: &str, body: Value) {
        eventually(&format!("{action} on {selector}"), async || {
            let query = json!({"using": "css selector", "value": selector});
            let found = self.send("/element", query).await.ok()?;
            let path = format!("/element/{}/{action}", found[ELEMENT].as_str()?);
            self.send(&path, body.clone()).await.ok()
        })
        .await;
    }

    async fn send(&self, path: &str, body: Value) -> Result<Value, Value> {
        let request = self.http.post(format!("{}{path}", self.session)).json(&body);
        let response = request.send().await.unwrap();
        let succeeded = response.status().is_success();
        let value = response.json::<Value>().await.unwrap()["value"].take();
        if succeeded { Ok(value) } else { Err(value) }
    }
}
