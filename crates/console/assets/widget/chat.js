// The chat's button and window. They live in a shadow root, so the site's styles and ours never meet.

import { element, iconButton } from "./elements.js";
import { Gateway, Refusal } from "./gateway.js";
import { afterAnswer } from "./reply.js";
import { textsIn } from "./texts.js";

/** @import { Texts } from "./texts.js" */

const LONGEST_QUESTION = 2000;

class Conversation {
  /**
   * @param {Gateway} gateway
   * @param {Texts} texts
   */
  constructor(gateway, texts) {
    this.gateway = gateway;
    this.texts = texts;
    const greeting = element("div", { className: "answer" }, element("p", {}, texts.greeting));
    this.log = element("div", { className: "log", role: "log", tabIndex: 0 }, greeting);
    this.isWaiting = false;
  }

  /**
   * Says whether the question was taken, which it is not while another is being answered.
   * @param {string} question
   */
  ask = (question) => {
    if (this.isWaiting || !question) return false;
    const turn = element("div", { className: "answer" });
    this.log.append(element("p", { className: "question" }, question), turn);
    this.answer(question, turn);
    return true;
  };

  /**
   * @param {string} question
   * @param {HTMLElement} turn
   */
  async answer(question, turn) {
    if (this.isWaiting) return;
    const text = element("p", {});
    turn.replaceChildren(text);
    this.isWaiting = true;
    // A screen reader then reads the answer once, when it is whole.
    turn.ariaBusy = "true";
    this.follow();
    try {
      const reply = await this.gateway.ask(question, (piece) => {
        text.append(piece);
        this.follow();
      });
      text.textContent = reply.answer;
      turn.append(...afterAnswer(reply, this));
      if (reply.action)
        dispatchEvent(new CustomEvent("askonce:action", { detail: { action: reply.action, question } }));
    } catch (error) {
      // Half an answer could mislead, so none of it stays.
      turn.replaceChildren(
        element("p", { className: "failure" }, this.excuse(error)),
        element(
          "button",
          { className: "retry", onclick: () => this.answer(question, turn) },
          this.texts.retry,
        ),
      );
    }
    this.isWaiting = false;
    turn.ariaBusy = null;
    this.follow();
  }

  /** @param {unknown} error */
  excuse(error) {
    const status = error instanceof Refusal ? error.status : 0;
    return { 401: this.texts.expired, 429: this.texts.tooFast }[status] ?? this.texts.failed;
  }

  follow() {
    this.log.scrollTop = this.log.scrollHeight;
  }
}

/**
 * @param {HTMLScriptElement} script The site's tag, whose attributes are the options.
 * @param {string} styles
 */
export function mountChat(script, styles) {
  const options = script.dataset;
  const language = options.language || document.documentElement.lang || navigator.language;
  const usual = textsIn(language);
  const texts = {
    ...usual,
    title: options.title ?? usual.title,
    greeting: options.greeting ?? usual.greeting,
  };
  const conversation = new Conversation(new Gateway(script), texts);

  const [opener, closer] = [iconButton("chat", texts.open), iconButton("close", texts.close)];
  const input = element("input", {
    placeholder: texts.question,
    ariaLabel: texts.question,
    maxLength: LONGEST_QUESTION,
  });
  const form = element("form", {}, input, iconButton("send", texts.send));
  const header = element("header", {}, element("b", {}, texts.title), closer);
  const panel = element(
    "section",
    { role: "dialog", ariaLabel: texts.title, hidden: true },
    header,
    conversation.log,
    form,
  );
  /** @param {boolean} isOpen */
  const show = (isOpen) => {
    [panel.hidden, opener.hidden] = [!isOpen, isOpen];
    (isOpen ? input : opener).focus();
  };
  opener.onclick = () => show(true);
  closer.onclick = () => show(false);
  panel.onkeydown = (event) => {
    // While Chinese is being typed, Escape belongs to the input method.
    if (event.key === "Escape" && !event.isComposing) show(false);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (conversation.ask(input.value.trim())) input.value = "";
  };

  const host = Object.assign(document.createElement("askonce-chat"), { lang: language });
  if (options.color) host.style.setProperty("--accent", options.color);
  if (options.theme)
    host.style.setProperty("--scheme", options.theme === "system" ? "light dark" : options.theme);
  // A sheet made by script needs no leave from the site's Content-Security-Policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  root.append(opener, panel);
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
}
