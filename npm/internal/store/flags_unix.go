//go:build unix

package store

import "syscall"

// openFlags saves the four system calls with which os.OpenFile tries, in vain, to make a file pollable.
const openFlags = syscall.O_NONBLOCK
