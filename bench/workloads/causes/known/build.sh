#!/bin/sh
# Builds every case into bin/. WEFT_INCLUDE is the project's include/.
set -e
mkdir -p bin/a bin/b
for p in ledger mailer catalog importer journal thumbs tokens tiles survey arena; do gcc -O2 -g -pthread -I"$WEFT_INCLUDE" $p.c -o bin/$p; done
for p in scan schemagen render; do gcc -O2 -g step.c -o bin/$p; done
gcc -O2 -g shop.c -o bin/a/shop
gcc -O2 -g -DPRICE=1300 shop.c -o bin/b/shop
g++ -O2 -g invoice.cpp -o bin/invoice
rustc -O -g routes.rs -o bin/routes
javac -d bin Payroll.java
python3 -c "
import random
random.seed(1)
words = ['%x' % random.getrandbits(24) for _ in range(5000)]
open('bin/words.txt', 'w').write(' '.join(random.choices(words, k=350000)))"
