package workqueue

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestWorkThatHangsHoldsUpOnlyItsOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, release := NewFair(5, 2), make(chan struct{})
		var hung, done atomic.Int32
		hang := func() { hung.Add(1); <-release; done.Add(1) }
		for range 50 {
			q.Put("hung", hang)
		}
		for range 50 {
			q.Put("well", func() { done.Add(1) })
		}
		if synctest.Wait(); hung.Load() != 2 || done.Load() != 50 {
			t.Errorf("%d hang and %d are done, want 2 and 50", hung.Load(), done.Load())
		}
		for owner := range 10 {
			q.Put(fmt.Sprint(owner), hang)
		}
		if synctest.Wait(); hung.Load() != 5 {
			t.Errorf("%d run at once, want 5", hung.Load())
		}
		close(release)
		if synctest.Wait(); done.Load() != 110 || len(q.owners) != 0 {
			t.Errorf("%d are done, and %d owners are remembered", done.Load(), len(q.owners))
		}
		q.Stop()
	})
}
