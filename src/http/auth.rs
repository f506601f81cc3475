//! Reads the bearer key, and holds a handler to the roles that it is for.

use std::sync::Arc;

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header, web::Data};
use futures_util::future::LocalBoxFuture;
use percent_encoding::percent_decode;

use crate::{
    domain::{
        message::{Arg, msg},
        operator::Role,
        order::Distributor,
    },
    service::{
        Error, Result,
        access::{Access, Caller, Sender, Staff},
    },
};

/// A name that a user of the admin key gives itself; percent-encoded if it is not ASCII.
const ACTOR: &str = "x-seatwatch-actor";

/// A caller that `A` admits.
pub struct Key<A: Admits>(pub A::Who);

pub trait Admits: 'static {
    type Who;

    fn admit(caller: Caller) -> Result<Self::Who>;
}

/// An admin.
pub struct Admin;
/// An admin or an agent.
pub struct Agent;
/// An admin or a viewer.
pub struct Viewer;
/// A distributor.
pub struct Owner;
/// Whoever may read orders: any operator, or a distributor.
pub struct Reader;
/// Whoever may change them: an admin, an agent or a distributor.
pub struct Editor;
/// Whoever may read statements: an admin, a viewer or a distributor.
pub struct Accountant;
/// Any key that is known.
pub struct Anybody;

macro_rules! admits {
    ($($gate:ident: $who:ty = $admit:expr;)+) => {$(
        impl Admits for $gate {
            type Who = $who;

            fn admit(caller: Caller) -> Result<$who> {
                $admit(caller)
            }
        }
    )+};
}

admits! {
    Admin: Staff = |caller| staff(caller, &[Role::Admin]);
    Agent: Staff = |caller| staff(caller, &[Role::Admin, Role::Agent]);
    Viewer: Staff = |caller| staff(caller, &[Role::Admin, Role::Viewer]);
    Owner: Arc<Distributor> = distributor;
    Reader: Caller = |caller| distributor_or(caller, &[Role::Admin, Role::Agent, Role::Viewer]);
    Editor: Caller = |caller| distributor_or(caller, &[Role::Admin, Role::Agent]);
    Accountant: Caller = |caller| distributor_or(caller, &[Role::Admin, Role::Viewer]);
    Anybody: Caller = Ok;
}

fn staff(caller: Caller, roles: &[Role]) -> Result<Staff> {
    match (caller, roles) {
        (Caller::Staff(one), _) if roles.contains(&one.role) => Ok(one),
        (Caller::Staff(_), [_, _, ..]) => {
            Err(Error::forbidden(msg::needs_role(Arg::list(roles.to_vec()))))
        }
        _ => Err(Error::forbidden(msg::needs_admin())),
    }
}

fn distributor(caller: Caller) -> Result<Arc<Distributor>> {
    match caller {
        Caller::Distributor(own) => Ok(own),
        _ => Err(Error::forbidden(msg::needs_distributor())),
    }
}

fn distributor_or(caller: Caller, roles: &[Role]) -> Result<Caller> {
    match &caller {
        Caller::Distributor(_) => Ok(caller),
        Caller::Staff(one) if roles.contains(&one.role) => Ok(caller),
        Caller::Staff(_) => {
            let all = roles.iter().map(Arg::word).chain([Arg::word("distributor")]);
            Err(Error::forbidden(msg::needs_role(Arg::list(all))))
        }
        _ => Err(Error::forbidden(msg::needs_admin_or_distributor())),
    }
}

impl<A: Admits> FromRequest for Key<A> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let key = bearer(&request).ok_or_else(|| Error::unauthorised(msg::no_key()))?;
            let access = request.app_data::<Data<Access>>().expect("the app holds the service");
            A::admit(access.identify(key, || sender(&request)).await?).map(Self)
        })
    }
}

fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, key) = str::from_utf8(request.headers().get(header::AUTHORIZATION)?.as_bytes())
        .ok()?
        .split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}

fn sender(request: &HttpRequest) -> Sender {
    let name = request.headers().get(ACTOR).map(|name| percent_decode(name.as_bytes()));
    Sender {
        address: request.peer_addr().map(|peer| peer.ip()),
        claimed_name: name.map(|name| name.decode_utf8_lossy().chars().take(64).collect()),
    }
}
