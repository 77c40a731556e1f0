package keep

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"
)

func holds(s *Store, key string) bool {
	_, ok := s.Get(key)
	return ok
}

func TestContentLastsAnHourFromItsLastPut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := New(1 << 20)
		once, _ := store.Put([]byte("once"))
		twice, _ := store.Put([]byte("twice"))
		time.Sleep(59 * time.Minute)
		if again, _ := store.Put([]byte("twice")); again != twice || !holds(store, once) {
			t.Fatal("the key changed, or content went early")
		}
		time.Sleep(2 * time.Minute)
		if holds(store, once) || !holds(store, twice) {
			t.Fatal("the wrong content expired")
		}
		time.Sleep(time.Hour)
		if holds(store, twice) {
			t.Fatal("content outlived its hour")
		}
	})
}

func TestTheOldestMakesRoom(t *testing.T) {
	store := New(3000)
	defer store.Clear()
	var keys []string
	for b := range byte(3) {
		key, _ := store.Put(bytes.Repeat([]byte{b}, 1000))
		keys = append(keys, key)
	}
	if _, kept := store.Put(make([]byte, 3001)); kept {
		t.Error("content larger than the store was kept")
	}
	if holds(store, keys[0]) || !holds(store, keys[1]) || !holds(store, keys[2]) {
		t.Error("the wrong content was dropped")
	}
}
