import { messageOf } from "@paddock/runtime/errors";
import MailComposer from "nodemailer/lib/mail-composer";
import SMTPConnection, {
  type SMTPConnectionCustomAuthHandler,
  type SMTPConnectionSendInfo,
} from "nodemailer/lib/smtp-connection";
import type { Mail } from "../domain/config.ts";

const LOOPBACK = new Set(["localhost", "127.0.0.1", "::1"]);

/**
 * Uses STARTTLS if the server offers it; without it, a password goes only to loopback. Returns the
 * recipients that were refused, and fails only if all were.
 */
export async function sendMail(mail: Mail, text: string, signal: AbortSignal): Promise<string[]> {
  const { host, port, from, to, subject, login } = mail;
  const message = new MailComposer({ from, to: [...to], subject, text }).compile();
  const content = await message.build();
  signal.throwIfAborted();

  // The bare connection, since a transport cannot be closed in the middle of a message.
  const connection = new SMTPConnection({
    host,
    port,
    requireTLS: login !== undefined && !LOOPBACK.has(host),
    customAuth: login && { PLAIN: plainAuth(login) },
    allowInternalNetworkInterfaces: true,
  });
  try {
    const info = await new Promise<SMTPConnectionSendInfo | undefined>((resolve, reject) => {
      const then = (next: () => void) => (error?: Error | null) => (error ? reject(error) : next());
      const deliver = () =>
        connection.send(message.getEnvelope(), content, (error, sent) =>
          error ? reject(error) : resolve(sent),
        );
      signal.addEventListener("abort", () => reject(signal.reason));
      connection.on("error", reject).on("end", () => reject(new Error("it closed the connection")));
      connection.connect(
        then(login ? () => connection.login({ method: "PLAIN" }, then(deliver)) : deliver),
      );
    });
    connection.quit();
    return info?.rejected ?? [];
  } catch (error) {
    throw new Error(`cannot send mail through ${host}:${port}: ${messageOf(error)}`, {
      cause: error,
    });
  } finally {
    connection.close();
  }
}

/** The library's own PLAIN has no authorization identity. */
function plainAuth({
  identity,
  user,
  password,
}: NonNullable<Mail["login"]>): SMTPConnectionCustomAuthHandler {
  const token = Buffer.from([identity, user, password.reveal()].join("\0")).toString("base64");
  return async (context) => {
    const { status } = await context.sendCommand(`AUTH PLAIN ${token}`);
    if (status !== 235) throw new Error("the login was refused");
  };
}
