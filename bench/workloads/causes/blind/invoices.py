"""Converts foreign invoices to euros with the help of a rate service."""
import hashlib
import multiprocessing
import socket
import threading
import time
from dataclasses import dataclass
from decimal import Decimal

RATES = {"USD": "0.92", "GBP": "1.17", "JPY": "0.0061", "CHF": "1.04", "SEK": "0.087", "PLN": "0.23"}
SERVICE_LATENCY = 0.003


@dataclass
class Invoice:
    number: int
    currency: str
    lines: list[tuple[int, Decimal]]


def rate_service(listener: socket.socket) -> None:
    connection, _ = listener.accept()
    with connection, connection.makefile() as requests:
        for request in requests:
            time.sleep(SERVICE_LATENCY)
            connection.sendall(RATES[request.strip()].encode())


def watch_progress(done: threading.Event, converted: list[Decimal]) -> None:
    while not done.wait(0.5):
        print(len(converted), "invoices so far")


def load_invoice(number: int) -> Invoice:
    lines = [(1 + n % 7, Decimal((number * 131 + n * 977) % 50000) / 100) for n in range(600)]
    return Invoice(number, list(RATES)[number % len(RATES)], lines)


def net_amount(invoice: Invoice) -> Decimal:
    return sum((count * price for count, price in invoice.lines), Decimal(0))


def euro_rate(service: socket.socket, currency: str) -> Decimal:
    service.sendall(f"{currency}\n".encode())
    return Decimal(service.recv(64).decode())


def seal(invoice: Invoice, euros: Decimal) -> str:
    return hashlib.sha256(f"{invoice.number}:{euros}:{invoice.lines}".encode()).hexdigest()


def convert_all(service: socket.socket, converted: list[Decimal]) -> str:
    last_seal = ""
    for number in range(450):
        invoice = load_invoice(number)
        euros = round(net_amount(invoice) * euro_rate(service, invoice.currency), 2)
        converted.append(euros)
        last_seal = seal(invoice, euros)
    return last_seal


def main() -> None:
    converted: list[Decimal] = []
    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("fork").Process(target=rate_service, args=(listener,), daemon=True)
        server.start()
        watcher = threading.Thread(target=watch_progress, args=(done, converted), daemon=True)
        watcher.start()
        with socket.create_connection(listener.getsockname()) as service:
            last_seal = convert_all(service, converted)
    done.set()
    watcher.join()
    server.join()
    print(sum(converted), "euros, last seal", last_seal[:12])


if __name__ == "__main__":
    main()
