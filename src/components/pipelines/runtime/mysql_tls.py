"""Takes plain connections on loopback, and carries each to MySQL over TLS, with the server's certificate checked.

MySQL starts TLS in the middle of its greeting, so no general TLS proxy can stand here. The request for TLS is one more
packet, and each packet of the login after it has a number that is one higher for the server than for the client.
"""

import asyncio
import os
import ssl
from asyncio import StreamReader, StreamWriter

HOST, PORT = os.environ["MYSQL_HOST"], os.environ["MYSQL_PORT"]
CLIENT_SSL, OK, ERROR, FAST_LOGIN = 0x800, 0x00, 0xFF, b"\x01\x03"
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.load_verify_locations(os.environ["MYSQL_CA"])


async def read(reader: StreamReader) -> tuple[int, bytes]:
    head = await reader.readexactly(4)
    return head[3], await reader.readexactly(int.from_bytes(head[:3], "little"))


def write(writer: StreamWriter, number: int, body: bytes) -> None:
    writer.write(len(body).to_bytes(3, "little") + bytes([number]) + body)


async def copy(reader: StreamReader, writer: StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()


async def relay(from_client: StreamReader, to_client: StreamWriter) -> None:
    from_server, to_server = await asyncio.open_connection(HOST, PORT)
    try:
        write(to_client, *await read(from_server))
        number, body = await read(from_client)
        body = (int.from_bytes(body[:4], "little") | CLIENT_SSL).to_bytes(4, "little") + body[4:]
        write(to_server, number, body[:32])
        await to_server.start_tls(context, server_hostname=HOST)
        while True:
            if body != FAST_LOGIN:
                write(to_server, number + 1, body)
            number, body = await read(from_server)
            write(to_client, number - 1, body)
            if body[0] in (OK, ERROR):
                break
            if body != FAST_LOGIN:
                number, body = await read(from_client)
        await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client))
    finally:
        to_server.close()


async def serve(from_client: StreamReader, to_client: StreamWriter) -> None:
    try:
        await relay(from_client, to_client)
    except EOFError:
        pass
    except OSError as error:
        print(f"{HOST}:{PORT}: {error}", flush=True)
    finally:
        to_client.close()


async def main() -> None:
    await (await asyncio.start_server(serve, "127.0.0.1", os.environ["RELAY_PORT"])).serve_forever()


asyncio.run(main())
