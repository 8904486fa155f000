use askonce_core::{access::Role, names::KbName};
use serde_json::json;

use super::handle::{Right, may};
use crate::{access::Caller, testing::Rig};

fn gets<P: Right>(rig: &Rig, caller: &Caller) -> bool {
    assert!(rig.parts.kb::<P>(caller, &"another".parse().unwrap()).is_err());
    rig.parts.kb::<P>(caller, &KbName::default()).is_ok()
}

#[tokio::test]
async fn a_handle_is_made_only_for_the_keys_role_and_knowledge_base() {
    let rig = Rig::configured(|_| {}).await;
    for (role, expected) in [
        (Role::Admin, [true, true, true, true]),
        (Role::Editor, [false, true, true, false]),
        (Role::ReadOnly, [false, true, false, false]),
        (Role::Server, [true, false, false, false]),
    ] {
        let caller = rig.caller(role).await;
        let rights =
            [gets::<may::Serve>, gets::<may::ReadContent>, gets::<may::EditContent>, gets::<may::Configure>];
        assert_eq!(rights.map(|gets| gets(&rig, &caller)), expected, "{role:?}");
        assert!(
            rig.parts.gateway::<may::Administer>(&caller).is_err()
                && rig.parts.gateway::<may::Monitor>(&caller).is_err()
        );
    }
}

#[tokio::test]
async fn a_handle_acts_in_its_callers_name_and_shows_only_what_that_may_see() {
    let rig = Rig::configured(|_| {}).await;
    rig.configure(json!({"instructions": "Be brief."})).await;
    let editor = rig.caller(Role::Editor).await;
    let kb = rig.parts.kb::<may::EditContent>(&editor, &KbName::default()).unwrap();
    kb.bump().await.unwrap();
    assert_eq!(kb.history(Default::default()).await.unwrap()[0].actor, *editor.actor());
    assert_eq!(kb.summary().unwrap().settings.instructions, None);
    assert!(rig.editor().summary().unwrap().settings.instructions.is_some());
}
