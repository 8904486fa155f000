//! A running `askonce` process, seen from outside: its address, what it printed and how it ended.

use std::{
    env, fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    thread,
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    time::timeout,
};

/// A first start downloads the embedder.
const START_PATIENCE: Duration = Duration::from_secs(600);
const PATIENCE: Duration = Duration::from_secs(60);
const SHOWN_LOG_LINES: usize = 40;

/// A command for `binary` that runs in `folder` and inherits none of the caller's own gateway settings.
pub fn command(binary: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(binary.as_ref());
    let is_setting = |name: &str| name.starts_with("ASKONCE_") || name.starts_with("OPENAI_");
    for (name, _) in env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// Only for processes that the caller has started. One that has just ended is no error.
pub(crate) fn signal(name: &str, ids: &[u32]) {
    let mut kill = std::process::Command::new("sh");
    kill.args(["-c", "kill \"$@\"", "sh", "-s", name]).args(ids.iter().map(u32::to_string));
    kill.output().expect("running sh");
}

/// Dropping it kills the process, and shows the end of its log if the thread is panicking.
#[derive(Debug)]
pub struct Process {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    address: SocketAddr,
    greeting: String,
    log: PathBuf,
}

/// A process that ended before it listened.
#[derive(Debug)]
pub struct Refusal {
    pub status: ExitStatus,
    pub log: String,
}

impl Process {
    /// Runs `command` with its stderr in the file `log`, and waits until it says where it listens.
    pub async fn start(mut command: Command, log: PathBuf) -> Result<Self, Refusal> {
        let stderr = fs::File::create(&log).expect("creating the gateway's log");
        let mut child = command.stdout(Stdio::piped()).stderr(stderr).spawn().expect("running the gateway");
        let mut stdout = BufReader::new(child.stdout.take().expect("stdout is piped")).lines();
        let mut greeting = String::new();
        loop {
            let Ok(line) = timeout(START_PATIENCE, stdout.next_line()).await else {
                panic!("the gateway did not start:\n{}", read(&log));
            };
            let Some(line) = line.expect("reading the gateway's stdout") else {
                let status = child.wait().await.expect("waiting for the gateway");
                return Err(Refusal { status, log: read(&log) });
            };
            if let Some(address) = line.strip_prefix("listening on http://") {
                let address = address.parse().expect("the gateway names its address");
                return Ok(Self { child, stdout, address, greeting, log });
            }
            greeting.extend([&line, "\n"]);
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn id(&self) -> u32 {
        self.child.id().expect("the gateway is running")
    }

    /// What it printed on stdout before it listened.
    pub fn greeting(&self) -> &str {
        &self.greeting
    }

    /// The next line on stdout that holds `text`.
    pub async fn line_with(&mut self, text: &str) -> String {
        loop {
            match timeout(PATIENCE, self.stdout.next_line()).await {
                Ok(Ok(Some(line))) if line.contains(text) => return line,
                Ok(Ok(Some(_))) => {}
                _ => panic!("the gateway printed no line with {text:?}"),
            }
        }
    }

    /// Its stderr so far.
    pub fn log(&self) -> String {
        read(&self.log)
    }

    /// Sends SIGTERM, and does not wait for the process to end.
    pub fn terminate(&self) {
        signal("TERM", &[self.id()]);
    }

    /// Ends it with no chance to finish anything, even while requests borrow it.
    pub fn kill(&self) {
        signal("KILL", &[self.id()]);
    }

    pub fn hang_up(&self) {
        signal("HUP", &[self.id()]);
    }

    pub fn freeze(&self) {
        signal("STOP", &[self.id()]);
    }

    pub fn thaw(&self) {
        signal("CONT", &[self.id()]);
    }

    /// A line of Linux's `/proc/PID/status`, such as `RssAnon`.
    pub fn megabytes(&self, field: &str) -> Option<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(field))?;
        Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? * 1024.0 / 1e6)
    }

    /// Of all its threads. Linux counts it in hundredths of a second.
    pub fn cpu_time(&self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.id())).unwrap();
        let ticks = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(2);
        Duration::from_millis(10 * ticks.map(|it| it.parse::<u64>().unwrap()).sum::<u64>())
    }

    pub async fn ended(&mut self) -> ExitStatus {
        let status = timeout(PATIENCE, self.child.wait()).await.expect("the gateway did not end");
        status.expect("waiting for the gateway")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let last = lines[lines.len().saturating_sub(SHOWN_LOG_LINES)..].join("\n");
            eprintln!("--- the end of the log of the gateway at {} ---\n{last}", self.address);
        }
    }
}

fn read(log: &Path) -> String {
    fs::read_to_string(log).unwrap_or_else(|error| format!("cannot read {}: {error}", log.display()))
}
