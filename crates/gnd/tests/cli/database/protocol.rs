//! Trino's protocol, against a server that does what a real one seldom does.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::project;
use super::server::Server;
use crate::project::{Project, assert_has};
use crate::rule_file::{assert_refused, findings};

/// A page, with `HERE` for the server's own address.
fn page(fields: Json) -> String {
    let body = crate::project::with(&json!({ "id": "q" }), fields).to_string();
    format!("200 OK\r\n\r\n{body}")
}

fn first_rows() -> String {
    page(json!({ "data": [[1, 2]], "nextUri": "HERE/v1/statement/q/1" }))
}

/// Gives each of `answers` in turn, and then stops. Returns its URL, and the head of each request.
fn serve(answers: Vec<String>, tls: Option<Arc<rustls::ServerConfig>>) -> (String, Receiver<String>) {
    let (listener, (asked, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!(
        "{}:{}",
        if tls.is_some() { "https://localhost" } else { "http://127.0.0.1" },
        listener.local_addr().unwrap().port()
    );
    let (here, mut unanswered) = (url.clone(), Vec::new());
    std::thread::spawn(move || {
        for (answer, stream) in answers.into_iter().zip(listener.incoming().flatten()) {
            trait Stream: Read + Write + Send {}
            impl<T: Read + Write + Send> Stream for T {}
            let mut stream = BufReader::<Box<dyn Stream>>::new(match &tls {
                Some(tls) => Box::new(rustls::StreamOwned::new(
                    rustls::ServerConnection::new(tls.clone()).unwrap(),
                    stream,
                )),
                None => Box::new(stream),
            });
            let head: Vec<String> =
                (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
            _ = asked.send(head.join("\n"));
            let answer = answer.replace("HERE", &here);
            match answer.split_once("\r\n\r\n") {
                Some((status, body)) => {
                    _ = write!(
                        stream.get_mut(),
                        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                        body.len()
                    )
                }
                None => unanswered.push(stream),
            }
        }
    });
    (url, requests)
}

fn at(url: &str) -> Project {
    project(&[format!("t: {{ trino: \"{url}\", table: c.s.t }}")], &["r: { in: t, unique: a }"])
}

/// The table's columns, the counts of its rows and of the rule's subjects, and then `more`.
fn after_the_counts(more: &[String]) -> Vec<String> {
    [&[page(json!({ "data": [["a", "bigint", "", ""]] })), page(json!({ "data": [[5, 5]] }))], more].concat()
}

#[test]
fn pages_are_followed_and_a_busy_server_is_asked_again() {
    let busy = ["503 Busy", "502 Bad Gateway", "429 Slow\r\nRetry-After: 0", "200 OK"]
        .map(|status| format!("{status}\r\n\r\n"));
    let pages = [page(json!({ "nextUri": "HERE/v1/statement/q/2" })), page(json!({ "data": [[4, 2]] }))];
    let (url, requests) = serve(after_the_counts(&[&[first_rows()][..], &busy, &pages].concat()), None);
    assert_eq!(
        findings(&at(&url), ""),
        [json!([{ "a": 1 }, { "a": 1, "$n": 2 }, { "a": 4 }, { "a": 4, "$n": 2 }])]
    );
    assert_eq!(requests.try_iter().filter(|head| head.starts_with("GET /v1/statement/q/1 ")).count(), 5);
}

#[test]
fn a_result_that_does_not_end_well_gives_no_verdict() {
    let error = page(json!({ "error": { "message": "a worker died", "errorName": "REMOTE_TASK_ERROR" } }));
    let endings = [
        (vec![error], "a worker died"),
        (vec!["200 OK\r\n\r\n{\"id\": \"q\", \"data\": [[1]".into()], "cut short"),
        (vec!["200 OK\r\n\r\n{}".into()], "not one of Trino's"),
        (vec!["410 Gone\r\n\r\n".into()], "HTTP 410"),
        (vec![page(json!({ "data": [[4]] }))], "did not send the counts"),
        (Vec::new(), "the connection was lost"),
    ];
    for (ending, cause) in endings {
        let (url, _requests) = serve(after_the_counts(&[vec![first_rows()], ending].concat()), None);
        assert_refused(&at(&url), "", &[cause]);
    }
}

#[test]
fn no_other_host_is_asked() {
    let (other, asked_there) = serve(vec![page(json!({}))], None);
    let answers = [
        (page(json!({ "nextUri": format!("{other}/v1/statement/q/1") })), "another address"),
        (format!("307 There\r\nLocation: {other}/\r\n\r\n"), "redirects"),
    ];
    answers
        .into_iter()
        .for_each(|(answer, cause)| assert_refused(&at(&serve(vec![answer], None).0), "", &[cause]));
    assert!(asked_there.try_recv().is_err());
}

#[test]
fn a_refusal_shows_its_explanation() {
    let bodies = [
        "Authentication over HTTP\nis not enabled",
        "<html><head><title>403</title></head><body><p>Authentication over <b>HTTP</b> is not enabled</p></body></html>",
    ];
    for body in bodies {
        let (url, _requests) = serve(vec![format!("403 Forbidden\r\n\r\n{body}")], None);
        assert_refused(&at(&url), "", &["(HTTP 403): Authentication over HTTP is not enabled\n"]);
    }
}

#[test]
fn credentials_never_go_in_the_clear() {
    let (url, requests) = serve(after_the_counts(&[]), None);
    for variable in ["TRINO_PASSWORD", "TRINO_TOKEN"] {
        let output = at(&url).command("check").env(variable, "secret").output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), "only over TLS");
    }
    assert!(requests.try_recv().is_err());
}

#[verdict::test]
fn a_token_goes_with_every_request(v: &Verdict) {
    let claim = "as a bearer's, over TLS with the server's own certificate";
    // verdict: allow(silent-skip) `find` records the skip.
    let Some(Server { home, .. }) = Server::find(v, "trino", claim) else { return };
    let (certificate, key) = (
        CertificateDer::from_pem_file(format!("{home}/server.crt")),
        PrivateKeyDer::from_pem_file(format!("{home}/server.key")),
    );
    #[allow(deprecated, reason = "it takes the one provider that is built")]
    let tls = rustls::ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.unwrap()], key.unwrap());
    let (url, requests) = serve(
        after_the_counts(&[first_rows(), "403 No\r\n\r\nabc has expired".into()]),
        Some(tls.unwrap().into()),
    );
    let output = at(&url)
        .command("check")
        .env("TRINO_TOKEN", "abc")
        .env("SSL_CERT_FILE", format!("{home}/root.crt"))
        .output()
        .unwrap();
    // An explanation that repeats the token is left out.
    assert_has(&String::from_utf8_lossy(&output.stderr), "(HTTP 403)\n");
    v.min(4).p_all(format!("trino: {claim}"), requests.try_iter(), |head| {
        head.contains("authorization: Bearer abc")
    });
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_query() {
    let (url, requests) = serve(
        vec![page(json!({ "nextUri": "HERE/v1/statement/q/1" })), String::new(), "204 Done\r\n\r\n".into()],
        None,
    );
    let (project, next) = (at(&url), || requests.recv_timeout(Duration::from_secs(60)).unwrap());
    let mut check = project.command("check").spawn().unwrap();
    assert!(next().starts_with("POST") && next().starts_with("GET"));
    super::interrupts::signal(&check, "INT");
    assert_has(&next(), "DELETE /v1/statement/q/1 ");
    assert_eq!(check.wait().unwrap().code(), Some(130));
}

#[test]
fn a_query_that_is_too_complex_is_split_or_evaluated_locally() {
    let refused = page(json!({ "error": { "errorName": "COMPILER_ERROR" } }));
    let columns = after_the_counts(&[]).remove(0);
    let answers = vec![
        columns,
        refused.clone(),
        page(json!({ "data": [[3]] })),
        refused,
        page(json!({ "data": [[1], [2], [1]] })),
    ];
    let run = at(&serve(answers, None).0).run("check");
    assert_has(&run.stdout, "but 2 rows do");
    assert_has(&run.stdout, "r was evaluated locally, since its SQL would be too large");
}
