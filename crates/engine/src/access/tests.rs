use askonce_core::access::{Permission, Role};
use tokio::time::advance;

use super::tokens::TokenRequest;
use crate::{
    error::Error,
    testing::{HOUR, MINUTE, Rig},
};

#[tokio::test]
async fn a_token_only_asks_and_ends_with_its_hour_or_its_revocation() {
    let rig = Rig::configured(|_| {}).await;
    let (access, server) = (&rig.access, rig.caller(Role::Server).await);
    let [lapsing, revoked] = [(); 2].map(|()| access.mint_token(&server, TokenRequest::default()).unwrap());
    let visitor = access.authenticate(&lapsing.token).unwrap();
    assert!(visitor.may(Permission::Ask));
    assert!(matches!(access.mint_token(&visitor, TokenRequest::default()), Err(Error::Forbidden(_))));

    access.revoke_token(&server, revoked.id).await.unwrap();
    assert!(access.authenticate(&revoked.token).is_none());
    advance(HOUR - MINUTE).await;
    assert!(access.authenticate(&lapsing.token).is_some());
    advance(MINUTE).await;
    assert!(access.authenticate(&lapsing.token).is_none());
}

#[tokio::test]
async fn a_session_is_no_bearer_token_and_a_token_no_session() {
    let rig = Rig::configured(|_| {}).await;
    let (access, admin) = (&rig.access, rig.caller(Role::Admin).await);
    let (cookie, token) =
        (access.open_session(&admin), access.mint_token(&admin, TokenRequest::default()).unwrap());
    assert_eq!(access.session(&cookie).unwrap().0.actor(), admin.actor());
    assert!(access.authenticate(&cookie).is_none() && access.session(&token.token).is_none());
}

#[tokio::test]
async fn a_visitor_past_the_limit_takes_nothing_from_others_and_starts_anew_each_minute() {
    let rig =
        Rig::configured(|config| (config.limits.visitor_requests, config.limits.key_requests) = (2, 3)).await;
    let (access, server) = (&rig.access, rig.caller(Role::Server).await);
    let token = access.mint_token(&server, TokenRequest::default()).unwrap().token;
    let visitor = access.authenticate(&token).unwrap();
    let admitted = |caller| (0..5).filter(|_| access.count_request(caller).is_ok()).count();
    assert_eq!([admitted(&visitor), admitted(&server)], [2, 1]);

    let Err(Error::RateLimited { retry_after, .. }) = access.count_request(&visitor) else {
        panic!("not limited")
    };
    advance(retry_after).await;
    assert_eq!(admitted(&visitor), 2);
}
