//! A node whose four services each demand TLS and a password.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use harness::{Node, Settings, Sim, day, order, seatwatch, servers, wait_until};
use serde_json::json;

#[test]
#[ignore = "needs etcd, NATS, Redis, PostgreSQL and openssl; scripts/test installs them"]
fn each_service_is_reached_over_tls_with_credentials() {
    let dir = tempfile::tempdir().unwrap();
    let at = dir.path().display().to_string();
    let run = |program: &str, line: &str| {
        servers::run(Command::new(program).args(line.split_whitespace()).current_dir(&dir))
    };
    servers::make_certificates(&dir);
    fs::write(
        dir.path().join("hba"),
        "hostssl all app all scram-sha-256\nhost all seatwatch all trust",
    )
    .unwrap();
    fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
    let (ca, cert, key) =
        (format!("{at}/ca.pem"), format!("{at}/cert.pem"), format!("{at}/key.pem"));
    servers::give_to_postgres(key.as_ref());

    let etcd = servers::etcd(
        "https",
        &format!("--cert-file {cert} --key-file {key} --trusted-ca-file {ca} --client-cert-auth"),
    );
    for line in ["user add root:pass", "user grant-role root root", "auth enable"] {
        run(
            "etcdctl",
            &format!(
                "--endpoints https://127.0.0.1:{} --cacert {ca} --cert {cert} --key {key} {line}",
                etcd.port
            ),
        );
    }
    let nats = servers::nats(&format!(
        "--tlsverify --tlscert {cert} --tlskey {key} --tlscacert {ca} --user app --pass p@ss"
    ));
    let redis = servers::redis(
        "--tls-port",
        &format!(
            "--tls-cert-file {cert} --tls-key-file {key} --tls-ca-cert-file {ca} --requirepass pass"
        ),
    );
    let sql = servers::postgres(&format!(
        "-c ssl=on -c ssl_cert_file={cert} -c ssl_key_file={key} -c hba_file={at}/hba"
    ));
    let mut psql = Command::new(servers::postgres_tool("psql"));
    servers::run(psql.args([
        &servers::postgres_url(sql.port),
        "-c",
        "CREATE ROLE app LOGIN SUPERUSER PASSWORD 'pass'",
    ]));

    let (sim, tls) =
        (Sim::start(&[]), format!("{{ ca = '{ca}', cert = '{cert}', key = '{key}' }}"));
    let services = format!(
        "database.url = 'postgres://app:pass@127.0.0.1:{}/postgres?sslmode=verify-full&sslrootcert={ca}'
         cluster.etcd = ['https://127.0.0.1:{}']
         cluster.etcd_user = 'root'
         cluster.etcd_password = 'pass'
         cluster.nats = 'tls://app:p%40ss@127.0.0.1:{}'
         cluster.redis = 'rediss://:pass@127.0.0.1:{}'
         cluster.etcd_tls = {tls}
         cluster.nats_tls = {tls}
         cluster.redis_tls = {tls}
         cluster.shards = 2",
        sql.port, etcd.port, nats.port, redis.port
    );
    let mut node = Node::start("a", Settings::of(&sim).with(&services));
    let ((client, _), date) = (node.admin.distributor(json!({"name": "acme"})), day(3));
    sim.release(&date, "G1", "second", 1);
    client.reaches(&client.place(&order("a", &date, json!({}))), "ticketed");
    wait_until("four services, and the beacons", || node.admin.metric("service_up") == 5.0);

    node.configure(
        &services
            .replace(":pass@", ":wrong@")
            .replace("'pass'", "'wrong'")
            .replace("p%40ss", "wrong"),
    );
    let check = seatwatch()
        .args(["check", "--config", "settings.toml"])
        .current_dir(&node.dir)
        .output()
        .unwrap();
    let said = String::from_utf8(check.stderr).unwrap();
    assert!(
        said.contains("not usable: database, etcd, nats, redis") && !said.contains("wrong@"),
        "{said}"
    );
}
