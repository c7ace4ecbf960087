// The browser's half of ui/http/logins.py. When a login ends, the page stays as it is under a login form,
// and the requests that were refused are sent again once the same person is back. The same happens
// when another tab has logged in as someone else: each request names the account that this tab shows.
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
  const ACCOUNT_HEADER = "X-Tsunagi-Account";
  let asking;

  const language = () => localStorage.getItem("tsunagi-language") ?? (/^ja/.test(navigator.language) ? "ja" : "en");
  const t = (en, ja) => (language() === "ja" ? ja : en);

  // Resolves to the name that has logged in.
  function ask(reason = "", name = "", isDemo = false) {
    const dialog = Object.assign(document.createElement("dialog"), { id: "login", lang: language() });
    dialog.innerHTML = `<style>${STYLE}</style>
      <form>
        <h2>Tsunagi つなぎ</h2>
        <p role="status"></p>
        <label>${t("Name", "名前")}<input type="text" name="username" autocomplete="username" autocapitalize="none" required></label>
        <label>${t("Password", "パスワード")}<input type="password" name="password" autocomplete="current-password" required></label>
        <p role="alert"></p>
        <button>${t("Log in", "ログイン")}</button>
        <p>${isDemo ? `<a href="logout">${t("Go on as a visitor", "ゲストとして使う")}</a>` : ""}</p>
      </form>`;
    const form = dialog.querySelector("form");
    const tell = (cause) => (dialog.querySelector("[role=alert]").textContent = cause);
    dialog.querySelector("[role=status]").textContent = reason;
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

  // `now` is the account that the browser is logged in to, if any.
  function whyRefused(before, now) {
    if (!before) return t("Tsunagi has accounts now. ", "アカウントが作成され、ログインが必要になりました。");
    if (!now) return t("Your login has ended. ", "ログインが終了しました。");
    return t(
      `This tab is ${before}'s, but ${now} has logged in from another. Reload the page to go on as ${now}. `,
      `このタブは ${before} のものですが、別のタブで ${now} がログインしました。${now} として続けるには、ページを再読み込みしてください。`,
    );
  }

  async function askAgain(now) {
    const before = window.gradio_config.username;
    if (now === "") return new Promise(() => location.reload()); // there are no accounts any more
    const why = whyRefused(before, now);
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

  function sendAsShown(resource, options) {
    const request = new Request(resource instanceof Request ? resource.clone() : resource, options);
    const name = window.gradio_config?.username;
    if (typeof name === "string" && request.url.startsWith(`${location.origin}/`)) {
      request.headers.set(ACCOUNT_HEADER, new URLSearchParams({ name }));
    }
    return send(request);
  }

  window.fetch = async (resource, options) => {
    for (;;) {
      const answer = await sendAsShown(resource, options);
      if (answer.status !== 401) return answer;
      const now = new URLSearchParams(answer.headers.get(ACCOUNT_HEADER) ?? "").get("name");
      await (asking ??= askAgain(now).finally(() => (asking = null)));
    }
  };

  return { ask };
})();
