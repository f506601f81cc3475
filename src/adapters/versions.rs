//! The least version of each server that seatwatch works with.

use anyhow::ensure;

pub struct Least(&'static str, [u32; 2]);

/// The first with the `jit` setting, which each session turns off.
pub const POSTGRES: Least = Least("PostgreSQL", [11, 0]);
pub const MYSQL: Least = Least("MySQL", [8, 0]);
/// The first with `idle_transaction_timeout`.
pub const MARIADB: Least = Least("MariaDB", [10, 3]);
pub const ETCD: Least = Least("etcd", [3, 4]);
/// The first that says when nobody listens for a request.
pub const NATS: Least = Least("NATS", [2, 2]);
/// The first with `UNLINK`.
pub const REDIS: Least = Least("Redis", [4, 0]);

impl Least {
    /// `version` is such as `10.11.6-MariaDB` or `15.4 (Debian)`.
    pub fn check(&self, version: &str) -> anyhow::Result<()> {
        let Self(name, least @ [major, minor]) = self;
        let numbers = version.split(|c: char| !c.is_ascii_digit());
        let found: Vec<u32> = numbers.map_while(|number| number.parse().ok()).take(2).collect();
        ensure!(
            found[..] >= least[..],
            "it is version {version}; {name} {major}.{minor} or later is needed"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        let accepted = ["10.11.6-MariaDB", "10.3.0", "11rc1", "10.2.44-MariaDB", "5.5", ""];
        assert_eq!(
            accepted.map(|version| MARIADB.check(version).is_ok()),
            [true, true, true, false, false, false]
        );
    }
}
