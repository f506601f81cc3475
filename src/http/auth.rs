//! Reads the bearer key, and holds a handler to its role.

use std::sync::Arc;

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header, web::Data};
use futures_util::future::LocalBoxFuture;
use percent_encoding::percent_decode;

use crate::{
    domain::order::Distributor,
    service::{
        Error, Result,
        access::{Access, Admin, Caller},
    },
};

/// An admin's own name, for the audit trail; percent-encoded if it is not ASCII.
const ACTOR: &str = "x-seatwatch-actor";

/// A caller in the role `R`.
pub struct Key<R>(pub R);
/// The admin or a distributor.
pub struct Either(pub Caller);

pub trait Role: Sized + 'static {
    fn of(caller: Caller) -> Result<Self>;
}

impl Role for Caller {
    fn of(caller: Caller) -> Result<Self> {
        Ok(caller)
    }
}

impl Role for Admin {
    fn of(caller: Caller) -> Result<Self> {
        if let Caller::Admin(admin) = caller {
            Ok(admin)
        } else {
            Err(Error::Forbidden("the admin key"))
        }
    }
}

impl Role for Arc<Distributor> {
    fn of(caller: Caller) -> Result<Self> {
        if let Caller::Distributor(own) = caller {
            Ok(own)
        } else {
            Err(Error::Forbidden("a distributor's key"))
        }
    }
}

impl Role for Either {
    fn of(caller: Caller) -> Result<Self> {
        match caller {
            Caller::Admin(_) | Caller::Distributor(_) => Ok(Self(caller)),
            Caller::Metrics | Caller::Supplier(_) => {
                Err(Error::Forbidden("the admin's or a distributor's key"))
            }
        }
    }
}

impl<R: Role> FromRequest for Key<R> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let key =
                bearer(&request).ok_or(Error::Unauthorised("send the header as `Bearer KEY`"))?;
            let access = request.app_data::<Data<Access>>().expect("the app holds the service");
            R::of(access.identify(key, || actor(&request)).await?).map(Self)
        })
    }
}

fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, key) = str::from_utf8(request.headers().get(header::AUTHORIZATION)?.as_bytes())
        .ok()?
        .split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}

fn actor(request: &HttpRequest) -> String {
    let name = request
        .headers()
        .get(ACTOR)
        .map(|name| percent_decode(name.as_bytes()).decode_utf8_lossy());
    let name: String = name.as_deref().unwrap_or("admin").chars().take(64).collect();
    request.peer_addr().map_or(name.clone(), |peer| format!("{name} ({})", peer.ip()))
}
