package blobs

// hold keeps a file from being removed until it is released. It waits for a removal of it that is under way.
func (s *Shelf) hold(name string) {
	s.mu.Lock()
	s.held[name]++
	removal := s.removals[name]
	s.mu.Unlock()
	if removal != nil {
		<-removal
	}
}

func (s *Shelf) release(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if s.held[name]--; s.held[name] <= 0 {
			delete(s.held, name)
		}
	}
}

// unlessHeld calls remove if nothing holds or removes the name. It takes no lock
// meanwhile, so a slow removal delays only those who want this very file.
func (s *Shelf) unlessHeld(name string, remove func() error) error {
	s.mu.Lock()
	if s.held[name] > 0 || s.removals[name] != nil {
		s.mu.Unlock()
		return nil
	}
	done := make(chan struct{})
	s.removals[name] = done
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.removals, name)
		close(done)
	}()
	return remove()
}
