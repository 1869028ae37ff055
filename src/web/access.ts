// Who may use the server. The token travels in a header, never in a cookie, which every port of the host would get.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/** Any port, since a tunnel may have another at its near end. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;
const TICKET_MS = 120_000;

const newSecret = (): string => randomBytes(24).toString('base64url');
const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string => authorization.replace(/^Bearer /, '');

/** False for another site's page, also if its name has been pointed at this machine. */
export const isLocal = ({ host = '', origin }: IncomingHttpHeaders): boolean =>
  LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);

export class Access {
  readonly token = newSecret();
  /** When each runs out. */
  private readonly tickets = new Map<string, number>();

  admits(headers: IncomingHttpHeaders): boolean {
    const [given, token] = [Buffer.from(bearerOf(headers)), Buffer.from(this.token)];
    return given.length === token.length && timingSafeEqual(given, token);
  }

  /** A ticket can be traded for the token, once. */
  newTicket(): string {
    const ticket = newSecret();
    this.tickets.set(ticket, Date.now() + TICKET_MS);
    return ticket;
  }

  takesTicket(headers: IncomingHttpHeaders): boolean {
    const until = this.tickets.get(bearerOf(headers)) ?? 0;
    this.tickets.delete(bearerOf(headers));
    return Date.now() < until;
  }
}
