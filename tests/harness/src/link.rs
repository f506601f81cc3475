//! A TCP relay between one node and one server, which can go silent like a broken network.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU16, AtomicU32, Ordering::SeqCst},
    },
    thread,
};

use crate::{pause, wait_until};

pub struct Link {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    server: AtomicU16,
    cut: AtomicBool,
    cut_at_commit: AtomicBool,
    closed: AtomicBool,
    /// A connection that was opened under a lower count is silent for good.
    silencings: AtomicU32,
}

impl Link {
    pub fn to(server: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
        let port = listener.local_addr().expect("an address").port();
        let state = Arc::new(State { server: server.into(), ..State::default() });
        let shared = state.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten().take_while(|_| !shared.closed.load(SeqCst)) {
                let server = shared.server.load(SeqCst);
                let Ok(far) = TcpStream::connect(("127.0.0.1", server)) else { continue };
                let (near, far) = (Arc::new(near), Arc::new(far));
                let directions = [(near.clone(), far.clone(), true), (far, near, false)];
                for (from, to, to_server) in directions {
                    let state = shared.clone();
                    thread::spawn(move || relay(&from, &to, to_server, &state));
                }
            }
        });
        Self { port, state }
    }

    /// New connections go to another server, as after a failover.
    pub fn point_at(&self, server: u16) {
        self.state.server.store(server, SeqCst);
    }

    pub fn cut(&self) {
        self.state.cut.store(true, SeqCst);
    }

    /// Waits for the next SQL `COMMIT`, and cuts before it arrives: its locks stay taken.
    pub fn cut_at_commit(&self) {
        self.state.cut_at_commit.store(true, SeqCst);
        wait_until("a transaction to commit", || self.state.cut.load(SeqCst));
    }

    /// The connections that are open never carry anything again, as after a NAT's time-out. New
    /// ones work.
    pub fn silence_open_connections(&self) {
        self.state.silencings.fetch_add(1, SeqCst);
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn mend(&self) {
        self.state.cut.store(false, SeqCst);
    }
}

fn relay(mut from: &TcpStream, mut to: &TcpStream, to_server: bool, state: &State) {
    let opened_under = state.silencings.load(SeqCst);
    to.set_nodelay(true).ok();
    let mut buffer = vec![0; 16 << 10];
    loop {
        let count = from.read(&mut buffer).unwrap_or(0);
        let read = &buffer[..count];
        if state.silencings.load(SeqCst) > opened_under {
            match count {
                // The server may learn that the node has hung up, so that its slots do not run out.
                0 if to_server => {}
                0 => return,
                _ => continue,
            }
        }
        let commits = || read.windows(6).any(|word| word == b"COMMIT");
        if state.cut_at_commit.load(SeqCst) && commits() && state.cut_at_commit.swap(false, SeqCst)
        {
            state.cut.store(true, SeqCst);
        }
        while state.cut.load(SeqCst) {
            pause(20);
        }
        if read.is_empty() || to.write_all(read).is_err() {
            to.shutdown(Shutdown::Both).ok();
            return;
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.mend();
        self.state.closed.store(true, SeqCst);
        TcpStream::connect(("127.0.0.1", self.port)).ok();
    }
}
