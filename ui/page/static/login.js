// The browser's half of ui/http/logins.py. When a login ends, the page stays as it is under a login form,
// and the requests that were refused are sent again once the same person is back.
window.tsunagiLogin ??= (() => {
  try {
    window.localStorage;
  } catch {
    // A private window denies it to a demo in another site's frame. Choices then last until a reload.
    const kept = new Map();
    const storage = { getItem: (key) => kept.get(key) ?? null, setItem: (key, text) => kept.set(key, text), removeItem: (key) => kept.delete(key) };
    Object.defineProperty(window, "localStorage", { value: storage });
  }
  const send = window.fetch.bind(window);
  // Here and not in page.css, which the page of someone who has yet to log in doesn't load.
  const STYLE = `
    #login { box-sizing: border-box; width: min(360px, 92vw); margin: auto; padding: 24px; border: 1px solid #8886; border-radius: 12px; background: Canvas; color: CanvasText; font: 15px/1.6 system-ui, sans-serif; }
    .dark #login { color-scheme: dark; }
    #login::backdrop { background: #8883; backdrop-filter: blur(6px); }
    #login form, #login label { display: grid; gap: 4px; }
    #login form { gap: 12px; }
    #login :is(h2, p) { margin: 0; }
    #login h2 { font-size: 22px; font-weight: 700; }
    #login :is(input, button) { min-width: 0; padding: 8px 12px; border: 1px solid #8888; border-radius: 8px; background: Field; color: inherit; font: inherit; }
    #login button { border-color: #2563eb; background: #2563eb; color: white; cursor: pointer; }
    #login [role=alert] { color: #d9534f; }
    #login p:empty { display: none; }`;
  let asking;

  const language = () => localStorage.getItem("tsunagi-language") ?? (/^ja/.test(navigator.language) ? "ja" : "en");
  const t = (en, ja) => (language() === "ja" ? ja : en);

  // Resolves to the name that has logged in.
  function ask(reason = "", name = "", isDemo = false) {
    const dialog = Object.assign(document.createElement("dialog"), { id: "login", lang: language() });
    dialog.innerHTML = `<style>${STYLE}</style>
      <form>
        <h2>Tsunagi つなぎ</h2>
        <p role="status">${reason}</p>
        <label>${t("Name", "名前")}<input type="text" name="username" autocomplete="username" autocapitalize="none" required></label>
        <label>${t("Password", "パスワード")}<input type="password" name="password" autocomplete="current-password" required></label>
        <p role="alert"></p>
        <button>${t("Log in", "ログイン")}</button>
        <p>${isDemo ? `<a href="logout">${t("Go on as a visitor", "ゲストとして使う")}</a>` : ""}</p>
      </form>`;
    const form = dialog.querySelector("form");
    const tell = (cause) => (dialog.querySelector("[role=alert]").textContent = cause);
    form.username.value = name;
    document.body.append(dialog);
    dialog.showModal();
    if (name) form.password.focus();
    dialog.onclose = () => dialog.isConnected && dialog.showModal(); // nothing under it would work
    dialog.onkeydown = (event) => event.stopPropagation(); // a password's keys are no shortcuts
    return new Promise((resolve) => {
      form.onsubmit = async (event) => {
        event.preventDefault();
        tell("");
        try {
          const answer = await send("login", { method: "POST", body: new URLSearchParams(new FormData(form)) });
          if (!answer.ok) return tell((await answer.json())[language()]);
        } catch {
          return tell(t("The server doesn't answer.", "サーバーが応答しません。"));
        }
        dialog.close();
        dialog.remove();
        resolve(form.username.value.trim());
      };
    });
  }

  async function askAgain() {
    const before = window.gradio_config.username;
    const why = before
      ? t("Your login has ended. ", "ログインが終了しました。")
      : t("Tsunagi has accounts now. ", "アカウントが作成され、ログインが必要になりました。");
    const kept = t(
      "Nothing more is saved until you log in. What you typed is kept.",
      "ログインするまで、新しい操作は保存されません。入力した内容は残っています。",
    );
    const name = await ask(why + kept, before ?? "");
    // What one person chose must not be saved under another's name.
    if (before && name !== before) return new Promise(() => location.reload());
    window.gradio_config.username = name;
    document.getElementById("logged-in")?.click();
  }

  window.fetch = async (resource, options) => {
    for (;;) {
      const answer = await send(resource instanceof Request ? resource.clone() : resource, options);
      if (answer.status !== 401) return answer;
      await (asking ??= askAgain().finally(() => (asking = null)));
    }
  };

  return { ask };
})();
