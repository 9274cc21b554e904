import { z } from 'zod';
import { answers, type Routes } from './routes.ts';

export const loginRoutes: Routes = async (app, { guard }) => {
  app.post(
    '/api/login',
    {
      config: { access: 'login' },
      schema: {
        tags: ['Login'],
        summary: `Trade the token, or a login link's code, for a browser's ticket`,
        response: answers(z.object({ ticket: z.string() })),
      },
    },
    (_, reply) => {
      const { ticket, cookies } = guard.welcome();
      reply.header('set-cookie', cookies);
      return { ticket };
    },
  );
};
