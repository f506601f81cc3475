//! A TCP relay between one node and one server, which can go silent like a broken network.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU16, Ordering::SeqCst},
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
                for (from, to) in [(near.clone(), far.clone()), (far, near)] {
                    let state = shared.clone();
                    thread::spawn(move || relay(&from, &to, &state));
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

    pub fn mend(&self) {
        self.state.cut.store(false, SeqCst);
    }
}

fn relay(mut from: &TcpStream, mut to: &TcpStream, state: &State) {
    to.set_nodelay(true).ok();
    let mut buffer = vec![0; 16 << 10];
    loop {
        let count = from.read(&mut buffer).unwrap_or(0);
        let read = &buffer[..count];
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
