package web_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/internal/testenv"
)

// tab is a tab of Chromium that has opened a site's link.
type tab struct {
	*site
	ctx context.Context

	mu       sync.Mutex
	messages []string
}

func (s *site) openTab(chromium string) *tab {
	s.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	// The limit only keeps a broken test from hanging.
	ctx, stopClock := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{site: s, ctx: ctx}

	var listening sync.WaitGroup
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			b.mu.Lock()
			b.messages = append(b.messages, message.String())
			b.mu.Unlock()
		}
	})
	s.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		listening.Wait()
	})
	b.open("/?token=" + token)
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b, chromedp.Do(b.ctx, steps...))
}

func (b *tab) open(path string) {
	b.Helper()
	b.do(chromedp.Navigate(b.server.URL() + path))
}

// press focuses an element and presses Enter, as someone without a mouse would.
func (b *tab) press(selector string) {
	b.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.querySelector(%q).focus()", selector)), chromedp.KeyEvent("\r"))
}

// hurry saves the wait for the next refresh: the page also refreshes when its tab is shown.
func (b *tab) hurry() {
	b.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](`document.dispatchEvent(new Event("visibilitychange"))`))
}

func evaluate[T any](b *tab, script string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	check(b, err)
	return value
}

// awaitTrue waits for a condition, through any navigation.
func (b *tab) awaitTrue(condition string) {
	b.Helper()
	testenv.Eventually(b, condition, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition))
		return err == nil && holds
	})
}

func (b *tab) awaitText(selector, text string) {
	b.Helper()
	b.awaitTrue(fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text))
}

// expectQuietConsole fails on any message so far: an exception, a failed request or a breach of the content policy.
func (b *tab) expectQuietConsole() {
	b.Helper()
	// Messages arrive in order, so once this one has, none is on its way.
	b.do(chromedp.Evaluate[chromedp.Void](`console.log("the end")`))
	testenv.Eventually(b, "the console", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		for i, message := range b.messages {
			if strings.Contains(message, "the end") {
				if i > 0 {
					b.Errorf("the console has:\n%s", strings.Join(b.messages[:i], "\n"))
				}
				b.messages = nil
				return true
			}
		}
		return false
	})
}
