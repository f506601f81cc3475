//! Debian's etcd, NATS, Redis, PostgreSQL and MariaDB, each with a port and a directory of its own.

use std::{
    env, fs,
    io::{Read, Write},
    net::TcpStream,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
};

use nix::unistd::{Uid, User};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Api, Process, Signal, free_port, wait_until};

pub struct Server {
    pub port: u16,
    pub process: Process,
    /// Takes the port.
    answers: fn(u16) -> bool,
    _dir: TempDir,
}

impl Server {
    fn start(command: Command, port: u16, dir: TempDir, answers: fn(u16) -> bool) -> Self {
        let name = command.get_program().to_string_lossy().into_owned();
        // PostgreSQL's children outlive a SIGKILL; on SIGQUIT it crashes them too.
        let fatal = if name.ends_with("postgres") { Signal::SIGQUIT } else { Signal::SIGKILL };
        let mut server =
            Self { port, process: Process::start(&name, command, fatal), answers, _dir: dir };
        server.ready();
        server
    }

    fn ready(&mut self) {
        wait_until("a server to answer", || {
            assert!(self.process.is_running(), "the server has exited");
            (self.answers)(self.port)
        });
    }

    pub fn restart(&mut self) {
        self.process.restart();
        self.ready();
    }
}

fn listens(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

fn place() -> (u16, TempDir) {
    (free_port(), TempDir::new().expect("a directory"))
}

fn command(program: impl AsRef<Path>, arguments: &str, dir: &TempDir) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(arguments.split_whitespace()).current_dir(dir);
    command
}

/// Runs to the end, and returns its standard output.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A cluster of one. `scheme` is `http` or `https`.
pub fn etcd(scheme: &str, more: &str) -> Server {
    let peer = free_port();
    let quick = format!("--heartbeat-interval 20 --election-timeout 200 {more}");
    etcd_member(scheme, peer, &[peer], &quick)
}

/// The members talk to each other on the ports in `peers`, and this one on `peer`.
pub fn etcd_member(scheme: &str, peer: u16, peers: &[u16], more: &str) -> Server {
    let (port, dir) = place();
    let client = format!("{scheme}://127.0.0.1:{port}");
    let all: Vec<String> = peers.iter().map(|at| format!("m{at}=http://127.0.0.1:{at}")).collect();
    let arguments = format!(
        "--name m{peer} --listen-client-urls {client} --advertise-client-urls {client}
         --listen-peer-urls http://127.0.0.1:{peer}
         --initial-advertise-peer-urls http://127.0.0.1:{peer} --initial-cluster {} {more}",
        all.join(",")
    );
    Server::start(command("etcd", &arguments, &dir), port, dir, listens)
}

pub fn nats(more: &str) -> Server {
    let (port, dir) = place();
    let arguments = format!("--addr 127.0.0.1 --port {port} {more}");
    Server::start(command("/usr/sbin/nats-server", &arguments, &dir), port, dir, listens)
}

/// `port_option` is `--port` or `--tls-port`.
pub fn redis(port_option: &str, more: &str) -> Server {
    let (port, dir) = place();
    let arguments = format!("--bind 127.0.0.1 --port 0 {port_option} {port} {more}");
    let mut command = command("redis-server", &arguments, &dir);
    command.args(["--save", ""]);
    Server::start(command, port, dir, listens)
}

/// Writes `ca.pem`, and `cert.pem` with its `key.pem` for 127.0.0.1.
pub fn make_certificates(dir: &TempDir) {
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let leaf =
        "-subj /CN=leaf -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
                -CA ca.pem -CAkey ca.key -keyout key.pem -out cert.pem";
    for which in ["-subj /CN=ca -keyout ca.key -out ca.pem", leaf] {
        run(&mut command("openssl", &format!("{new} {which}"), dir));
    }
}

/// nginx, serving the railway at `upstream` over TLS, under the authority that is returned. It
/// answers 19 seat queries in 20 from its cache, since the simulator cannot gzip as fast.
pub fn tls_front(upstream: u16) -> (Server, PathBuf) {
    let (port, dir) = place();
    make_certificates(&dir);
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let settings = format!(
        r#"daemon off; master_process off; pid nginx.pid; events {{ worker_connections 8192; }}
        http {{
            {temporary} access_log off; keepalive_requests 10000000;
            proxy_cache_path cache keys_zone=replies:16m;
            split_clients $request_id $afresh {{ 5% 1; * 0; }}
            upstream railway {{ server 127.0.0.1:{upstream}; keepalive 64; }}
            server {{
                listen 127.0.0.1:{port} ssl backlog=4096; ssl_protocols TLSv1.3;
                ssl_certificate cert.pem; ssl_certificate_key key.pem;
                proxy_http_version 1.1; proxy_set_header Connection "";
                location / {{ proxy_pass http://railway; }}
                location /otn/leftTicket/query {{
                    proxy_pass http://railway;
                    proxy_cache replies; proxy_cache_valid 1h; proxy_cache_bypass $afresh;
                }}
            }}
        }}"#
    );
    fs::write(dir.path().join("nginx.conf"), settings).expect("a file");
    let arguments = format!("-e stderr -p {} -c nginx.conf", dir.path().display());
    let authority = dir.path().join("ca.pem");
    (Server::start(command("/usr/sbin/nginx", &arguments, &dir), port, dir, listens), authority)
}

/// Sends one inline command, and returns the raw answer.
pub fn ask_redis(redis: &Server, line: &str) -> String {
    let ask = || {
        let (mut link, mut answer) = (TcpStream::connect(("127.0.0.1", redis.port))?, Vec::new());
        write!(link, "{line}\r\nQUIT\r\n")?;
        link.read_to_end(&mut answer).map(|_| answer)
    };
    String::from_utf8_lossy(&ask().expect("Redis answers")).into_owned()
}

/// A program of the newest PostgreSQL that is installed.
pub fn postgres_tool(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").expect("PostgreSQL is installed");
    versions
        .flatten()
        .map(|version| version.path())
        .max()
        .unwrap_or_default()
        .join("bin")
        .join(name)
}

/// PostgreSQL refuses to run as root. For root, this hands a file to the user that runs it instead.
pub fn give_to_postgres(path: &Path) -> Option<User> {
    let user = User::from_name("nobody").ok()?.filter(|_| Uid::effective().is_root())?;
    chown(path, Some(user.uid.as_raw()), None).expect("root may");
    Some(user)
}

/// Its database is at `postgres_url`.
pub fn postgres(more: &str) -> Server {
    postgres_made_by("initdb", "-U seatwatch --auth trust -E UTF8 --no-locale", more)
}

/// An asynchronous streaming replica of the server at this port.
pub fn postgres_replica(primary: u16) -> Server {
    let source = format!("-h 127.0.0.1 -p {primary} -U seatwatch");
    postgres_made_by("pg_basebackup", &format!("{source} --write-recovery-conf -c fast"), "")
}

fn postgres_made_by(maker: &str, maker_arguments: &str, more: &str) -> Server {
    let (port, dir) = place();
    let owner = give_to_postgres(dir.path());
    let tool = |name: &str, arguments: &str| {
        let mut command = command(postgres_tool(name), arguments, &dir);
        if let Some(User { uid, gid, .. }) = &owner {
            command.uid(uid.as_raw()).gid(gid.as_raw());
        }
        command
    };
    run(&mut tool(maker, &format!("-D data --no-sync {maker_arguments}")));
    let options = format!("-D data -p {port} -h 127.0.0.1 -c unix_socket_directories= {more}");
    let answers = |port: u16| {
        let mut probe = Command::new(postgres_tool("pg_isready"));
        probe.args(["-q", "-h", "127.0.0.1", "-U", "seatwatch", "-d", "postgres", "-p"]);
        probe.arg(port.to_string()).status().is_ok_and(|status| status.success())
    };
    Server::start(tool("postgres", &options), port, dir, answers)
}

/// Runs SQL, and returns the bare result.
pub fn ask_postgres(server: &Server, sql: &str) -> String {
    let mut psql = Command::new(postgres_tool("psql"));
    run(psql.args([&postgres_url(server.port), "-XAt", "-c", sql])).trim().into()
}

/// Every session follows, open ones too, as on a primary that has been demoted.
pub fn set_read_only(server: &Server, read_only: bool) {
    ask_postgres(server, &format!("ALTER SYSTEM SET default_transaction_read_only = {read_only}"));
    ask_postgres(server, "SELECT pg_reload_conf()");
}

pub fn postgres_url(port: u16) -> String {
    format!("postgres://seatwatch@127.0.0.1:{port}/postgres")
}

/// Its database is at `mariadb_url`.
pub fn mariadb() -> Server {
    let (port, dir) = place();
    fs::create_dir_all(dir.path().join("data/seatwatch")).expect("a directory");
    let arguments = format!(
        "--no-defaults --user=root --datadir={0}/data --socket={0}/socket --tmpdir={0}
         --bind-address=127.0.0.1 --port={port} --skip-grant-tables --innodb-log-file-size=8M",
        dir.path().display()
    );
    Server::start(command("/usr/sbin/mariadbd", &arguments, &dir), port, dir, listens)
}

/// `mariadb` or `mariadb-dump`, aimed at the server's database.
pub fn mariadb_tool(name: &str, server: &Server) -> Command {
    let mut command = Command::new(name);
    command.args(["--no-defaults", "--default-character-set=utf8mb4", "-h127.0.0.1", "-uroot"]);
    command.arg(format!("-P{}", server.port)).arg("seatwatch");
    command
}

pub fn mariadb_url(port: u16) -> String {
    format!("mysql://root@127.0.0.1:{port}/seatwatch")
}

/// Real MySQL, from the folder that `SEATWATCH_MYSQL` names. Its database is at `mysql_url`,
/// which logs in without TLS.
pub fn mysql() -> Server {
    let prefix = PathBuf::from(env::var_os("SEATWATCH_MYSQL").expect("SEATWATCH_MYSQL is set"));
    let (port, dir) = place();
    let set_up = "CREATE DATABASE seatwatch;
        CREATE USER app IDENTIFIED BY 'secret';
        GRANT ALL ON seatwatch.* TO app;";
    fs::write(dir.path().join("set-up.sql"), set_up).expect("a file");
    let mysqld = |more: &str| {
        let arguments = format!(
            "--no-defaults --user=root --datadir={0}/data --socket={0}/socket --tmpdir={0}
             --innodb-redo-log-capacity=8M {more}",
            dir.path().display()
        );
        command(prefix.join("bin/mysqld"), &arguments, &dir)
    };
    run(&mut mysqld(&format!(
        "--initialize-insecure --init-file={}/set-up.sql",
        dir.path().display()
    )));
    let server = mysqld(&format!("--bind-address=127.0.0.1 --port={port} --mysqlx=OFF"));
    Server::start(server, port, dir, listens)
}

pub fn mysql_url(port: u16) -> String {
    format!("mysql://app:secret@127.0.0.1:{port}/seatwatch?ssl-mode=disabled")
}

/// Bytes that have passed in and out of NATS, whose monitoring is at `port`, and of Redis.
pub fn traffic(nats_monitor: u16, redis: &Server) -> [f64; 2] {
    let nats: Value = Api::new(nats_monitor, "").get("/varz");
    let stats = ask_redis(redis, "INFO stats");
    let counter = |name: &str| stats.split_once(name)?.1.lines().next()?.parse::<f64>().ok();
    [
        ["in_bytes", "out_bytes"].iter().filter_map(|name| nats[name].as_f64()).sum(),
        ["total_net_input_bytes:", "total_net_output_bytes:"].into_iter().filter_map(counter).sum(),
    ]
}
