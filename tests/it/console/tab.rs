//! A browser's tab over plain HTTP. It knows only what the page shows: it follows links by their
//! text, and sends forms with the values that they hold.

use super::{Desk, all_between, assert_shows};
use crate::harness::{Reply, Request};

pub struct Tab {
    desk: Desk,
    path: String,
    pub page: Reply,
}

impl Tab {
    pub async fn open(desk: &Desk, path: &str) -> Self {
        Self { desk: desk.clone(), path: path.into(), page: desk.get(path).await.expect(200) }
    }

    #[track_caller]
    pub fn shows(&self, texts: &[&str]) {
        texts.iter().for_each(|text| assert_shows(&self.page, text));
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) {
        assert!(!self.page.text.contains(text), "{text:?} is in {}", self.page.text);
    }

    /// Goes to a page of the menu.
    pub async fn menu(&mut self, name: &str) {
        let link = self.element("<nav", "<a ", &format!(">{name}</a>"));
        self.go(&attribute(link, "href")).await;
    }

    /// Follows the first link with this text after `near`.
    pub async fn click(&mut self, near: &str, text: &str) {
        let link = self.element(near, "<a ", &format!(">{text}</a>"));
        self.go(&attribute(link, "href")).await;
    }

    /// Fills in and sends the first form with this button after `near`.
    pub async fn send(&mut self, near: &str, button: &str, typed: &[(&str, &str)]) {
        let is_dialog = self.page.text.contains(&format!(r#"type="submit">{button}</button>"#));
        let end = format!("{}>{button}</button>", if is_dialog { r#"type="submit""# } else { "" });
        let form = self.element(near, "<form", &end);
        let mut fields = values(form);
        for (name, text) in typed {
            let field = fields.iter_mut().find(|(each, _)| each == name);
            field.unwrap_or_else(|| panic!("no field {name} in {form}")).1 = (*text).into();
        }
        let (node, action) = (&self.desk.node, attribute(form, "action"));
        if attribute(form, "method") != "post" {
            let query =
                url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
            return self.go(&format!("{action}?{query}")).await;
        }
        let request = Request(node.http.post(format!("{}{action}", node.url)).form(&fields));
        self.follow(request.header("cookie", &self.desk.cookie).await).await;
    }

    pub async fn upload(&mut self, content: &str) {
        self.shows(&[r#"action="/console/uploads" enctype="multipart/form-data""#]);
        self.follow(self.desk.upload("bank.csv", content).await).await;
    }

    pub async fn reload(&mut self) {
        *self = Self::open(&self.desk, &self.path).await;
    }

    async fn go(&mut self, address: &str) {
        *self = Self::open(&self.desk, address.strip_prefix("/console").unwrap()).await;
    }

    /// Goes where a form's answer leads, with its notice. A refused form stays as the page.
    async fn follow(&mut self, answer: Reply) {
        if answer.status != 303 {
            self.page = answer;
            return;
        }
        let notice = answer.headers.get("set-cookie").map_or("", |it| it.to_str().unwrap());
        let cookies = format!("{}; {}", self.desk.cookie, notice.split(';').next().unwrap());
        self.path = answer.header("location").strip_prefix("/console").unwrap().into();
        self.page = self.desk.get(&self.path).header("cookie", &cookies).await.expect(200);
    }

    /// From the last `start` up to the first `end` after `near`. An empty `near` is the page's top.
    fn element(&self, near: &str, start: &str, end: &str) -> &str {
        let text = &self.page.text;
        let find = |from: usize, wanted: &str| {
            from + text[from..].find(wanted).unwrap_or_else(|| panic!("no {wanted:?} in {text}"))
        };
        let top = if near == "<nav" { 0 } else { find(0, "<main") };
        let end = find(find(top, near), end);
        &text[text[..end].rfind(start).unwrap()..end]
    }
}

impl Desk {
    pub fn upload(&self, name: &str, content: &str) -> Request {
        let body = format!(
            "--B\r\nContent-Disposition: form-data; name=\"_token\"\r\n\r\n{}\r\n\
             --B\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n{content}\r\n--B--\r\n",
            self.token
        );
        (Request(self.node.http.post(self.url("/uploads"))).body(body))
            .header("content-type", "multipart/form-data; boundary=B")
            .header("cookie", &self.cookie)
    }
}

/// What a browser would send of a form that nobody has touched.
fn values(form: &str) -> Vec<(String, String)> {
    let inputs = all_between(form, "<input", ">").into_iter();
    let inputs = inputs.map(|input| (input, attribute(input, "value")));
    let selects = all_between(form, "<select", "</select>").into_iter().map(|select| {
        let options = all_between(select, "<option", ">");
        let chosen = options.iter().find(|option| option.ends_with(" selected"));
        (select, attribute(chosen.unwrap_or(&options[0]), "value"))
    });
    let texts = all_between(form, "<textarea", "</textarea>").into_iter();
    let texts = texts.map(|area| (area, unescaped(area.split_once('>').unwrap().1)));
    let fields = inputs.chain(selects).chain(texts);
    fields.map(|(tag, value)| (attribute(tag, "name"), value)).collect()
}

fn attribute(element: &str, name: &str) -> String {
    let tag = element.split('>').next().unwrap();
    unescaped(all_between(tag, &format!(" {name}=\""), "\"").first().unwrap_or(&""))
}

fn unescaped(text: &str) -> String {
    text.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
