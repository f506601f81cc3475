//! Child processes, and the ports that they listen on.

use std::{
    env,
    fs::{self, File},
    net::TcpListener,
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::wait_for;

const LOG_TAIL: usize = 30;
/// Linux reports CPU time in hundredths of a second.
const TICK: Duration = Duration::from_millis(10);

/// The binary under test, with none of the caller's settings.
pub fn seatwatch() -> Command {
    let path = env::var_os("CARGO_BIN_EXE_seatwatch").or_else(|| env::var_os("SEATWATCH_BIN"));
    seatwatch_at(path.expect("SEATWATCH_BIN names the binary").as_ref())
}

/// Any seatwatch binary, with none of the caller's settings.
pub fn seatwatch_at(path: &Path) -> Command {
    let mut command = Command::new(path);
    for (name, _) in env::vars().filter(|(name, _)| name.starts_with("SEATWATCH_")) {
        command.env_remove(name);
    }
    for name in ["LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES"] {
        command.env_remove(name);
    }
    command
}

/// A port below the range of outgoing connections, locked against other runs until this one ends.
pub fn free_port() -> u16 {
    static HELD: Mutex<Vec<File>> = Mutex::new(Vec::new());
    let claim = |port: u16| {
        let lock = File::create(env::temp_dir().join(format!("seatwatch-port-{port}"))).ok()?;
        lock.try_lock().ok()?;
        TcpListener::bind(("127.0.0.1", port)).ok()?;
        HELD.lock().push(lock);
        Some(port)
    };
    (21_000..32_000).find_map(claim).expect("a free port")
}

pub struct Process {
    name: String,
    command: Command,
    child: Child,
    log: NamedTempFile,
    /// Ends it at once, with any children.
    fatal: Signal,
}

impl Process {
    pub fn start(name: &str, mut command: Command, fatal: Signal) -> Self {
        let log = tempfile::Builder::new().append(true).tempfile().expect("a log file");
        let writer = || log.as_file().try_clone().expect("a log file");
        command.stdin(Stdio::null()).stdout(writer()).stderr(writer());
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        Self { name: name.into(), command, child, log, fatal }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            kill(Pid::from_raw(self.id() as i32), signal).ok();
        }
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn kill(&mut self) {
        self.signal(self.fatal);
        self.signal(Signal::SIGCONT);
        self.child.wait().ok();
    }

    /// Sends SIGTERM, and waits for the end.
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        self.exit()
    }

    pub fn exit(&mut self) -> ExitStatus {
        wait_for(&format!("{} to exit", self.name), || self.child.try_wait().ok()?)
    }

    /// Kills it if it runs, and starts it with the same arguments.
    pub fn restart(&mut self) {
        self.kill();
        self.child = self.command.spawn().expect("it started before");
    }

    /// All that it has written, through every restart.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }

    /// User and system time, of all its threads.
    pub fn cpu(&self) -> Duration {
        cpu_fields(&self.id().to_string(), 11)
    }

    /// The same, of the children that this process has waited for.
    pub fn reaped_cpu() -> Duration {
        cpu_fields("self", 13)
    }

    /// Resident memory now, and at its peak, in megabytes.
    pub fn memory(&self) -> [f64; 2] {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).expect("it runs");
        let kib = |field: &str| -> Option<f64> {
            status.split_once(field)?.1.split_whitespace().next()?.parse().ok()
        };
        ["VmRSS:", "VmHWM:"].map(|field| kib(field).expect("a size") * 1024.0 / 1e6)
    }
}

fn cpu_fields(process: &str, first: usize) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).expect("it runs");
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    TICK * fields.skip(first).take(2).filter_map(|ticks| ticks.parse::<u32>().ok()).sum::<u32>()
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let output = self.output();
            let lines: Vec<&str> = output.lines().collect();
            let tail = lines[lines.len().saturating_sub(LOG_TAIL)..].join("\n");
            eprintln!("--- {} ---\n{tail}", self.name);
        }
    }
}
