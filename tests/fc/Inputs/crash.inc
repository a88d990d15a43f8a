integer, pointer :: nowhere
nullify(nowhere)
nowhere = n
