// Which of a read node's questions an answer is to. Agents give its number, or repeat its text.
import { plainWording, wordsOf } from '../../text/excerpt';
import { itemAt } from '../outline';

/** The words alone name a question only if no other differs from it just in its signs. */
export function namesQuestion(given: number | string, questions: string[], position: number): boolean {
  const [question, words] = [itemAt(questions, position), wordsOf(String(given))];
  if ([`${position + 1}`, `q${position + 1}`].includes(words)) return true;
  if (plainWording(String(given)) === plainWording(question)) return true;
  return words === wordsOf(question) && questions.filter((one) => wordsOf(one) === words).length === 1;
}
