use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
    task::JoinSet,
};

use super::*;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// A mirror that gives its scripted answers in turn, hanging up after each, and then says nothing.
struct Mirror {
    settings: HubSettings,
    requests: Arc<Mutex<Vec<String>>>,
    _cache: TempDir,
    _server: JoinSet<()>,
}

impl Mirror {
    async fn start(answers: Vec<String>) -> Self {
        #[allow(deprecated, reason = "the workspace builds no other TLS provider")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let cache = TempDir::new().unwrap();
        let settings = HubSettings {
            cache: cache.path().to_owned(),
            endpoint: format!("http://{}/", listener.local_addr().unwrap()),
            token: Some("hf_test".into()),
            offline: false,
            stall: Duration::from_secs(30),
        };
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (mut server, seen) = (JoinSet::new(), Arc::clone(&requests));
        server.spawn(async move {
            for answer in answers {
                let mut socket = BufReader::new(listener.accept().await.unwrap().0);
                let mut request = String::new();
                while socket.read_line(&mut request).await.unwrap() > 2 {}
                seen.lock().push(request);
                socket.write_all(answer.as_bytes()).await.unwrap();
            }
            std::future::pending().await
        });
        Self { settings, requests, _cache: cache, _server: server }
    }

    async fn read(&self, name: &str) -> Result<Option<String>, LoadError> {
        let path = Hub::new("shop/model", self.settings.clone())?.file(name).await?;
        Ok(path.map(|path| fs::read_to_string(path).unwrap()))
    }
}

fn answer(status: u16, length: usize, body: &str) -> String {
    format!("HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}")
}

fn commit(commit: &str) -> String {
    format!("HTTP/1.1 200 \r\nconnection: close\r\nx-repo-commit: {commit}\r\n\r\n")
}

#[tokio::test]
async fn files_and_their_absence_are_asked_for_once() {
    let answers = vec![commit(COMMIT), answer(200, 2, "{}"), answer(404, 0, ""), commit(COMMIT)];
    let mut mirror = Mirror::start(answers).await;
    let (first, second) = tokio::join!(mirror.read("config.json"), mirror.read("config.json"));
    assert_eq!((first.unwrap().unwrap(), second.unwrap().unwrap()), ("{}".into(), "{}".into()));
    assert_eq!(mirror.read("modules.json").await.unwrap(), None);
    let download = mirror.requests.lock()[1].clone();
    assert!(download.starts_with(&format!("GET /shop/model/resolve/{COMMIT}/config.json ")), "{download}");
    assert!(download.contains("authorization: Bearer hf_test"));

    for offline in [false, true] {
        mirror.settings.offline = offline;
        assert_eq!(mirror.read("config.json").await.unwrap().unwrap(), "{}");
        assert_eq!(mirror.read("modules.json").await.unwrap(), None);
    }
    assert!(matches!(mirror.read("model.safetensors").await, Err(LoadError::Offline { .. })));
    assert_eq!(mirror.requests.lock().len(), 4);
}

#[tokio::test]
async fn a_broken_transfer_is_completed_with_or_without_ranges() {
    for rest in [answer(206, 3, "def"), answer(200, 6, "abcdef")] {
        let mirror = Mirror::start(vec![commit(COMMIT), answer(200, 6, "abc"), rest]).await;
        assert_eq!(mirror.read("model.safetensors").await.unwrap().unwrap(), "abcdef");
        assert!(mirror.requests.lock()[2].contains("range: bytes=3-"));
    }
}

#[tokio::test]
async fn a_download_goes_on_for_as_long_as_it_gets_further() {
    let pieces = (1..6).map(|at| answer(206, 6 - at, &"abcdef"[at..=at]));
    let answers = [commit(COMMIT), answer(200, 6, "a")].into_iter().chain(pieces).collect();
    assert_eq!(Mirror::start(answers).await.read("model.safetensors").await.unwrap().unwrap(), "abcdef");

    let starting_over = [vec![commit(COMMIT)], vec![answer(200, 6, "abc"); 9]].concat();
    let mirror = Mirror::start(starting_over).await;
    assert!(matches!(mirror.read("model.safetensors").await, Err(LoadError::Download { .. })));
    assert_eq!(mirror.requests.lock().len(), 6);
}

#[tokio::test]
async fn failures_name_their_cause_and_cache_nothing() {
    for (answers, cause) in [
        (vec![answer(401, 0, "")], "401"),
        (vec![commit("../../elsewhere")], "no commit"),
        (vec![commit(COMMIT), answer(404, 0, ""), answer(404, 0, "")], "404"),
    ] {
        let mut mirror = Mirror::start(answers).await;
        let error = mirror.read("modules.json").await.unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("shop/model"), "{error}");
        mirror.settings.offline = true;
        assert!(matches!(mirror.read("modules.json").await, Err(LoadError::Offline { .. })));
    }
}

#[tokio::test]
async fn a_silent_mirror_is_given_up_on() {
    let mut mirror = Mirror::start(Vec::new()).await;
    mirror.settings.stall = Duration::from_millis(100);
    assert!(matches!(mirror.read("config.json").await, Err(LoadError::Download { .. })));
}

#[test]
fn variables_have_the_meaning_that_the_python_tools_give_them() {
    let settings = |variables: &[(&str, &str)]| {
        HubSettings::from_variables(|name| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned()))
    };
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("token"), "hf_saved\n").unwrap();
    let in_home = ("HF_HOME", home.path().to_str().unwrap());

    assert_eq!(settings(&[("XDG_CACHE_HOME", in_home.1)]).cache, home.path().join("huggingface/hub"));
    let plain = settings(&[in_home, ("HF_HUB_OFFLINE", "0")]);
    assert_eq!((plain.cache, plain.offline), (home.path().join("hub"), false));
    assert_eq!(plain.token.unwrap().expose_secret(), "hf_saved");
    let set = settings(&[
        in_home,
        ("HF_HUB_CACHE", "models"),
        ("HF_HUB_OFFLINE", "TRUE"),
        ("HF_TOKEN", "hf_given"),
        ("HF_ENDPOINT", "https://mirror.example"),
    ]);
    assert_eq!((set.cache, set.offline, &*set.endpoint), ("models".into(), true, "https://mirror.example"));
    assert_eq!(set.token.unwrap().expose_secret(), "hf_given");
}
