package web_test

import (
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

func signInFromASharedLink(b *tab) {
	const shared = "/jobs/mixed?state=failed"
	for _, signIn := range []func(){
		func() {
			b.do(chromedp.Focus("#token"), chromedp.KeyEvent("wrong\r"))
			b.awaitText("#refused", "not this scheduler")
			b.do(chromedp.Focus("#token"), chromedp.KeyEvent(token+"\r"))
		},
		func() { b.open("/?token=" + token) },
		func() { b.open(shared + "&token=" + token) },
	} {
		_, err := chromedp.Call(b.ctx, network.ClearBrowserCookies, struct{}{})
		check(b, err)
		b.open(shared)
		b.expect("h1", "^Sign in")
		if !evaluate[bool](b, `getComputedStyle(document.querySelector(".card")).borderRadius != "0px" && document.images[0].naturalWidth > 0`) {
			b.Error("the sign-in page lacks its style or its icon")
		}
		signIn()
		b.awaitTrue(`location.pathname + location.search == "` + shared + `" && document.querySelector("#job-state") != null`)
	}
}

func openOddAddresses(b *tab) {
	for path, heading := range map[string]string{"/jobs/": "^Jobs$", "/jobs/mixed/": "mixed", "/jobs/mixed/tasks/0/": "task 0$",
		"/services/": "^Services$", "/models/": "^Models$", "/models/meta%2Fllama/": "meta/llama$", "/agents/": "^Agents$"} {
		b.open(path)
		b.expect("h1", heading)
	}
	b.submit("{model: draft, targets: {unborn: 1}}")
	b.open("/services")
	b.follow(`#routes a[href$="unborn"]`)
	b.expect("#undeclared, #routes tbody", `^No service declares this model.* \| draft unborn`)
	b.expectQuietConsole()
}
