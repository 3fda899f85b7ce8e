package web_test

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/internal/testenv"
)

// tab is a tab of Chromium that is signed in to a site.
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
	ctx, stopClock := context.WithTimeout(context.Background(), 8*time.Minute)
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
	return b
}

func (b *tab) signIn() {
	b.Helper()
	b.open("/services?token=" + token) // the overview takes longer to draw
}

// run makes a subtest of each step, under the step's name. They share the browser, which
// takes longer to start than most of them do to run, and the site.
func (b *tab) run(t *testing.T, s *site, steps ...func(*tab)) {
	defer func() { s.TB = t }()
	b.site = s
	b.signIn()
	for _, step := range steps {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(step).Pointer()).Name(), "web_test.")
		t.Run(name, func(t *testing.T) {
			s.TB = t
			b.do(chromedp.EmulateViewport(1280, 800))
			b.readConsole()
			step(b)
		})
	}
}

// follow opens the address of a link.
func (b *tab) follow(selector string) {
	b.Helper()
	b.do(chromedp.Navigate(evaluate[string](b, fmt.Sprintf("document.querySelector(%q).href", selector))))
}

// textsOf returns the visible words of each element that matches.
func (b *tab) textsOf(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText.replace(/\s+/g, " ").trim())`, selector))
}

// expect fails unless the words of the elements that match, joined by " | ", match a pattern.
func (b *tab) expect(selector, pattern string) {
	b.Helper()
	if text := strings.Join(b.textsOf(selector), " | "); !regexp.MustCompile(pattern).MatchString(text) {
		b.Errorf("%s of %s reads %q, want %s", selector, evaluate[string](b, "location.href"), text, pattern)
	}
}

// comeToExpect is expect for a page that has yet to catch up. It hurries the refreshes.
func (b *tab) comeToExpect(selector, pattern string) {
	b.Helper()
	wanted, matched := regexp.MustCompile(pattern), false
	defer func() {
		if !matched {
			b.expect(selector, pattern) // it says what is there instead
		}
	}()
	testenv.Eventually(b, pattern, func() bool {
		b.hurry()
		matched = wanted.MatchString(strings.Join(b.textsOf(selector), " | "))
		return matched
	})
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
	if messages := b.readConsole(); len(messages) > 0 {
		b.Errorf("the console has:\n%s", strings.Join(messages, "\n"))
	}
}

// readConsole returns the messages since it was last called.
func (b *tab) readConsole() (messages []string) {
	b.Helper()
	// Messages arrive in order, so once this one has, none is on its way.
	b.do(chromedp.Evaluate[chromedp.Void](`console.log("the end")`))
	testenv.Eventually(b, "the console", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		end := slices.IndexFunc(b.messages, func(message string) bool { return strings.Contains(message, "the end") })
		if end >= 0 {
			messages, b.messages = b.messages[:end], nil
		}
		return end >= 0
	})
	return messages
}
