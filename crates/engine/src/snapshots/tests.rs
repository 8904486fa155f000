use askonce_core::{fence::Change, names::Actor, question::Question, settings::Settings};
use serde_json::json;
use tokio::time::advance;

use crate::{
    ledger::Time,
    testing::{HOUR, Rig},
};

#[tokio::test]
async fn a_commit_makes_a_new_snapshot_and_leaves_the_old_one_as_it_was() {
    let rig = Rig::configured(|_| {}).await;
    let (snapshots, before) = (&rig.parts.snapshots, rig.kb());
    drop(snapshots.begin(&before).await.unwrap());
    assert_eq!(rig.kb().stamp(), before.stamp());

    let stamp =
        snapshots.commit(snapshots.begin(&before).await.unwrap(), &Actor::gateway(), Change::Bump).await;
    assert_eq!(snapshots.current(&before).unwrap().stamp(), stamp.unwrap());
    assert_eq!(rig.kb().stamp().version, before.stamp().version + 1);
}

#[tokio::test]
async fn an_edit_reads_only_its_own_faq_again() {
    let rig = Rig::configured(|_| {}).await;
    let put = async |id: &str, questions: &[&str]| {
        let faq = serde_json::from_value(json!({"questions": questions, "answer": id})).unwrap();
        rig.editor().put_faq(id.parse().unwrap(), faq).await
    };
    let faq_of = |text| rig.kb().faqs.literal(Question::new(text).unwrap().key()).cloned();
    for (id, questions) in
        [("kept", &["Tea?"][..]), ("cups", &["Cups?", "Mugs?", "Pots?"]), ("lids", &["Lids?"])]
    {
        put(id, questions).await.unwrap();
    }
    let kept = faq_of("Tea?").unwrap();
    assert!(put("lids", &["Mugs?"]).await.unwrap_err().to_string().contains("the FAQ `cups`"));
    put("cups", &["Cups?"]).await.unwrap();
    put("mugs", &["Mugs?"]).await.unwrap();
    rig.editor().delete_faq(&"lids".parse().unwrap()).await.unwrap();

    let owners = ["Cups?", "Mugs?", "Pots?", "Lids?"].map(|it| faq_of(it).map(|faq| faq.id.to_string()));
    assert_eq!(owners, [Some("cups".into()), Some("mugs".into()), None, None]);
    assert_eq!((rig.kb().faqs.len(), rig.kb().faqs.phrasings()), (3, 3));
    assert!(std::sync::Arc::ptr_eq(&kept, &faq_of("Tea?").unwrap()));
    let listed = rig.editor().faqs().await.unwrap().into_iter().map(|faq| faq.answer);
    assert_eq!(Vec::from_iter(listed), ["kept", "cups", "mugs"]);
}

#[tokio::test]
async fn a_namesake_does_not_stand_in_for_a_deleted_knowledge_base() {
    let rig = Rig::configured(|_| {}).await;
    let (snapshots, db, name) = (&rig.parts.snapshots, &rig.parts.storage.db, "shop".parse().unwrap());
    let create = async || {
        db.create_kb(&name, &Settings::default()).await.unwrap();
        snapshots.catch_up().await.unwrap();
        snapshots.get(&name).unwrap()
    };
    let first = create().await;
    db.delete_kb(first.id, &name).await.unwrap();
    assert_ne!(create().await.id, first.id);
    assert!(snapshots.current(&first).is_none());
}

#[tokio::test]
async fn an_faq_ceases_to_hold_at_its_turning_point_with_no_edit() {
    let rig = Rig::configured(|_| {}).await;
    let (clock, question) = (rig.parts.clock, Question::new("Is the sale on?").unwrap());
    let end = Time::from(clock.now() + HOUR).0.strftime("%F %T").to_string();
    rig.add_faq(json!({"questions": [question], "answer": "Yes.", "valid_until": end})).await;
    let kb = rig.kb();
    let holds = || kb.faqs.literal(question.key()).unwrap().holds_for(&Default::default(), clock);
    let left = kb.faqs.next_turning_point(clock.now()).since(clock.now());
    assert!(left.abs_diff(HOUR).as_secs() <= 1, "{left:?}");
    advance(left / 2).await;
    assert!(holds());
    advance(left).await;
    assert!(!holds());
}
