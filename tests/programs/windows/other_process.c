/* What other programs do beside Weft on Windows.
 *
 *     other_process write PATH   copies its input to the file, which others may only read meanwhile, as a logger does
 *     other_process URL          asks for the URL twice, and notes the answers' heads in browser.txt, as a browser */
#include <stdio.h>
#include <string.h>
#include <winsock2.h>

static int file_write(const char *path) {
    HANDLE file = CreateFileA(path, GENERIC_WRITE, FILE_SHARE_READ, NULL, CREATE_ALWAYS, 0, NULL);
    static char bytes[1 << 16];
    DWORD size;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &size, NULL) && size > 0)
        if (!WriteFile(file, bytes, size, &size, NULL)) return 1;
    return 0;
}

static void url_ask(const char *url, FILE *notes) {
    char text[1024];
    char *path;
    struct sockaddr_in server = {AF_INET, htons((u_short)strtol(strrchr(url, ':') + 1, &path, 10))};
    server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    SOCKET line = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(line, (struct sockaddr *)&server, sizeof server) != 0) return;
    send(line, text, snprintf(text, sizeof text, "GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n", path), 0);
    for (int size; (size = recv(line, text, sizeof text, 0)) > 0;) fwrite(text, 1, (size_t)size, notes);
    closesocket(line);
}

int main(int count, char **words) {
    if (count == 3) return file_write(words[2]);
    WSADATA version;
    FILE *notes = fopen("browser.new", "wb");
    if (count != 2 || !notes || WSAStartup(MAKEWORD(2, 2), &version) != 0) return 1;
    fprintf(notes, "%s\n", words[1]);
    url_ask(words[1], notes);
    url_ask(words[1], notes);
    return fclose(notes) != 0 || rename("browser.new", "browser.txt") != 0;
}
