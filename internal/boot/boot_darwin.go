package boot

import "syscall"

func readID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}
