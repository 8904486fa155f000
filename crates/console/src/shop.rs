//! The demo's shop page, which adds the widget as any site would.

use askonce_engine::{Caller, Engine, TokenRequest};
use axum::{
    Extension, Json, Router,
    extract::{RawQuery, State},
    response::{Html, IntoResponse},
    routing::{get, post},
};
use maud::{DOCTYPE, Markup, html};

use crate::{
    fields::Fields,
    look::{Language, Look},
    paths::HOME,
    problem::Result,
};

const PATH: &str = "/shop";
const RENEWAL: &str = "/shop/token";

pub fn routes(key: Caller) -> Router<Engine> {
    Router::new().route(PATH, get(show)).route(RENEWAL, post(renew)).layer(Extension(key))
}

async fn renew(State(engine): State<Engine>, Extension(key): Extension<Caller>) -> Result {
    Ok(Json(engine.access().mint_token(&key, TokenRequest::default())?).into_response())
}

async fn show(
    State(engine): State<Engine>,
    Extension(key): Extension<Caller>,
    look: Look,
    query: RawQuery,
) -> Result {
    let query = Fields::decode(query.0.unwrap_or_default().as_bytes());
    let language = Language::from_tag(query.text("language")).unwrap_or(look.language);
    Ok(Html(page(language, &engine.access().mint_token(&key, TokenRequest::default())?.token).into_string())
        .into_response())
}

fn page(language: Language, token: &str) -> Markup {
    let t = |english, chinese| language.t(english, chinese);
    let name = t("Paper Heron Tea", "纸鹭茶铺");
    let teas = [
        ("green", t("Longjing", "西湖龙井"), t("Green tea · chestnut, spring grass", "绿茶 · 栗香清爽"), 128),
        ("oolong", t("Tieguanyin", "安溪铁观音"), t("Oolong · orchid, cream", "乌龙茶 · 兰香回甘"), 96),
        ("black", t("Keemun", "祁门红茶"), t("Black tea · cocoa, rose", "红茶 · 蜜香醇和"), 88),
        ("dark", t("Ripe pu-erh", "云南熟普"), t("Dark tea · wood, dates", "黑茶 · 陈香顺滑"), 156),
    ];
    let questions = language.t(
        ["How do I get a refund?", "How much is shipping?", "How hot should the water be for green tea?"],
        ["怎么申请退款？", "运费是多少？", "泡绿茶用多少度的水？"],
    );
    html! {
        (DOCTYPE)
        html lang=(language.tag()) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (name) }
                link rel="icon" href="/console/assets/icon.svg";
                link rel="stylesheet" href="/console/assets/shop.css";
            }
            body {
                aside {
                    (t("A sample shop that shows askonce's chat widget. ", "这是用于展示 askonce 聊天组件的示例店铺。"))
                    a href=(HOME) { (t("Open the console", "打开控制台")) }
                }
                header {
                    strong { (name) }
                    a href={ (PATH) "?language=" (language.other().tag()) } { (language.other().own_name()) }
                }
                main {
                    h1 { (t("Leaves from small gardens, packed the week you order.", "小产区好茶，下单当周封装。")) }
                    p { (t("Open the chat in the corner. Ask one of these, then ask it in your own words.",
                           "点开右下角的客服，试试下面的问题，再换成你自己的说法。")) }
                    ul.questions { @for question in questions { li { (question) } } }
                    ul.teas {
                        @for (kind, tea, taste, price) in teas {
                            li.(kind) { .cup {} h2 { (tea) } p { (taste) } b { "¥" (price) small { " / 100 g" } } }
                        }
                    }
                }
                script src="/widget.js" data-token=(token) data-token-url=(RENEWAL) data-title=(name)
                    data-color="#2f5d46" async {}
            }
        }
    }
}
